"""Reminders: asked for in plain words, kept until their time, and sent whatever the hour."""
