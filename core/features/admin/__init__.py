"""What admins can see and set: the mood, the last turn, and the figures."""
