"""What speaks for or against a candidate file.

A signal is an array with a value for each candidate. Its name is its key in `weights.json`, and the
label that `recall --explain` prints.
"""
