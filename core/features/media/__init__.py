"""Media: voice notes and pictures become text, and a reply becomes a voice message."""
