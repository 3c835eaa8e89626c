"""Joining a group's talk unasked, where its moderators allow that."""
