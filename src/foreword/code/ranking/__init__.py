"""Which files of an index snapshot answer a prompt, and which of their lines.

`ranker.Ranking` runs these steps:

prompt     parses the text into terms, paths, symbols and stack frames
query      looks those up in the index, through `reader`
retrieval  finds a few dozen candidate files
signals/   measures each candidate
meaning/   adds signals from embeddings, once there are any
model      weighs the signals, and gives each file's probability of use
gate       decides what a hook shows, points to or leaves out
lines      picks the lines of a file
uses       finds the lines that use a named symbol

`sources` loads commits and vectors in the background. `track_record` loads a project's past
turns, by which `calibration` moves the gate.
"""
