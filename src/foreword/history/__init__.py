"""What happened in each session.

An event is redacted in `entries` and stored by `recording`. `restore` and the search read it back,
and `deletion` erases it.
"""
