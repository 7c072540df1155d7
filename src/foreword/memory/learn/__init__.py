"""Learning rules with a model: on the user's command, or in the background after each session."""
