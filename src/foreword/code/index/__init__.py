"""A work tree's index on the disk: how it is written, stored and replaced."""
