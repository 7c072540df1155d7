"""What speaks for or against a candidate file.

A signal is an array with a value for each candidate. Its name is its key in `weights.json`, and the
label that `recall --explain` prints.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Signals = dict[str, Floats]

TINY = 1e-9


def shares(weights: Floats) -> Floats:
    return np.asarray(weights / (weights.sum() + TINY))


def relative(values: Floats) -> Floats:
    """Against the best candidate, unless even that one has next to nothing."""
    return np.asarray(values / (values.max() + 0.02))
