"""What an agent needs of a session after a compaction. `context.restore` lays it out."""
