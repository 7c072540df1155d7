"""The Beads issue tracker, through its `bd` command.

`cache` keeps the open issues for the agent's `briefing`. `mirror` writes sessions to Beads as
`traces`, and `contextweave` reads such traces back.
"""
