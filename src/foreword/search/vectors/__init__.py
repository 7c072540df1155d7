"""Search by meaning. A `file` stores `records`, and a `view` of it searches by `sign_bits`."""
