"""`foreword serve`: a memory server for a team, with memserv's API.

A request passes `web/guard` to a route or an MCP tool, and from there to `memories`, which asks
`access` what the key may see. `ingest` stores, `search/` finds, and `backend` holds the indexes.
"""
