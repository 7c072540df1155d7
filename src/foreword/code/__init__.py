"""Code recall: which files count, their index, and their ranking for a prompt.

`targets` decides which folders a request searches. Each is a `tree`, which learns of its files
from `disk`, keeps their `analysis` in an `index`, and gives `ranking` a `snapshot` of that.
"""
