"""What is injected: candidates from each source, without repeats, within a budget."""
