"""Times as people say them in English and Chinese: finding, settling and saying them back."""
