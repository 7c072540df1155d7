"""The HTTP door: the REST routes, the MCP tools, and what a request passes first."""
