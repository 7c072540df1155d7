"""`foreword serve`: a memory server for a team, with memserv's API."""
