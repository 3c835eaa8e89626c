"""Moving data: histories in, one person's data out and back, linked accounts, and whole stores."""
