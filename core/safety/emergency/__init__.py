"""Emergencies, which get the emergency number, and hazards, which get a fixed line first."""
