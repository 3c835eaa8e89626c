"""Shutting someone out. What a block means for a message is in core.features.access."""
