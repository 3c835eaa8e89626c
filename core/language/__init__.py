"""All that depends on a language: its wording, its patterns, its dates and its script."""
