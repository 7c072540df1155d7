"""How the features are wired together: the `App`, the hook, and the table of operations."""
