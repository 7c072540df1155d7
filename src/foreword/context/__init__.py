"""What the agent is told: candidates from each source, without repeats, within a budget."""
