"""Choosing a character, or bringing one's own."""
