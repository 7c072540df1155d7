"""What every layer shares: events, requests, the runtime, background work and the log."""
