"""Check-ins: when the companion writes first, why, and when it must not."""
