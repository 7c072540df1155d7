"""What every layer shares: events, requests, the scheduler and the log."""
