"""The MCP tools: over the daemon for `foreword mcp`, and over the database for the server."""
