"""Code recall: which files count, their index, and their ranking for a prompt."""
