"""The client of a memserv-compatible server. It does nothing unless `remote.enabled` is set.

A change to a memory is noted in the `outbox`, which the `sender` empties in the background.
"""
