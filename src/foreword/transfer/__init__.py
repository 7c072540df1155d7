"""`import` and `export`. Both run in the caller's process, and leave the daemon free for hooks."""
