"""Story mode: beginning, leaving and resuming a story, and what is remembered of each."""
