"""Source on the disk: which folders and files count, reading them, and seeing them change."""
