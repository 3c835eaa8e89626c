"""Who may talk to the companion, and what a newcomer is told."""
