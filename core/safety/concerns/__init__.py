"""Concerns that build over turns: their signs, how they add up, and what is said about them."""
