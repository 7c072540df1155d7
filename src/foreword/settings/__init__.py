"""The settings: their schema, and how files and the environment fill it."""
