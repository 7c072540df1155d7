"""Keeping the index of each loaded work tree in step with its files."""
