"""Learning what helps: counts of what happened, experiments, and tuning from their results."""
