"""The one date parser: finding times in text, settling them, and saying them back."""
