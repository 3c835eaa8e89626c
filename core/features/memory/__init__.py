"""What the companion remembers of a conversation, and how it finds and erases it."""
