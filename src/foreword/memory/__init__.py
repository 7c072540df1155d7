"""The user's rules and notes.

`operations` changes them and `search` ranks them, for the daemon and the team's server alike.
`local` and `commands` add what only the daemon needs. `capture` finds rules with no model and
`learn` with one, and `recall` chooses what the agent is given.
"""
