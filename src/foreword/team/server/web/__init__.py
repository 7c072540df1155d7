"""The HTTP layer: the REST routes, the MCP tools, and what a request passes first."""
