"""Getting entries into the database.

A hook's entry goes through `recorder`, and waits in `queue` if it must. `transcripts` reads what
hooks miss, through `bulk`. Both ways end in `store`, which keeps one copy of each entry.
"""
