"""Sharing memories with a team: the `server`, and the `client` that each daemon runs."""
