"""The SQL database, which is the truth that every index is derived from."""
