"""The operations behind every door. Hooks, the CLI, MCP and the web page all call these."""
