"""What the companion can do. Each folder joins a turn through its ``feature.py``."""
