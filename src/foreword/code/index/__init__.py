"""A work tree's index on the disk.

The `updater` carries out a `plan`: `build` writes a new version into the tree's folder in `store`.
Ranking reads a `snapshot` of a version. `read_only` makes one without the daemon.
"""
