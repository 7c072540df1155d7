"""What the adapters share: reading payloads, tool calls and transcripts."""
