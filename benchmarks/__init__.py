"""Harnesses for speed and quality. Run them from the top of the checkout, with `python -m`."""

import sys
from pathlib import Path

# They play the same scratch user as the tests.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
