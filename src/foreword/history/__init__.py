"""What happened in each session: recording, import, search and restore."""
