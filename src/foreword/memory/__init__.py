"""What was decided: capture, recall and supersession."""
