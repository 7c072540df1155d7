"""Choosing what to tell the agent for one prompt: memories first, then excerpts."""
