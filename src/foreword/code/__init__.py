"""Code recall: which files count, their index, and their ranking for a prompt.

Callers start at `commands`, which picks one of the `engines`. `targets` gives a current snapshot of
each folder that a request searches, and `report` tells an index's state. Below them:

sync      keeps the index of each loaded work tree in step with its files
ranking   finds the files and lines of a snapshot that answer a question
index     writes and stores an index, and offers snapshots of it
disk      decides which folders and files count, reads them and watches them
analysis  turns one file's text into what the index holds
syntax    finds a file's definitions with a parser, in a process that has limits
"""
