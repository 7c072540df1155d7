"""The Beads issue tracker, reached through its `bd` command."""
