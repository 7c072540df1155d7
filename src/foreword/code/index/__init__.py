"""A work tree's index on the disk.

The `updater` carries out a `plan`: `build` writes tantivy `segments` into a new version, which the
`store` keeps. Ranking reads a `snapshot` of a version. `read_only` makes one without the daemon.
"""
