"""Taking a turn back, or answering it again."""
