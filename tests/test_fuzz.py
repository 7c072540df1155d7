"""A quick, seeded pass over the fuzz targets.

For a coverage-guided run with atheris, which is not a dependency of the tests:
`uv run --with atheris python tests/test_fuzz.py TARGET [SEED_FOLDER...] -max_total_time=60`
"""

import random
import sys
import tempfile
from pathlib import Path

import pytest
from support import fuzz_targets
from support.user import User

from foreword.app.wiring import App

CASES = 150


@pytest.mark.parametrize("target", fuzz_targets.TARGETS, ids=lambda target: target.__name__)
def test_damaged_input_is_taken_or_refused_in_our_own_words(user, app, target):
    request, rng = fuzz_targets.make_request(app, user), random.Random(0)
    for _ in range(CASES):
        seed = rng.choice(fuzz_targets.TARGETS[target])
        data = fuzz_targets.with_odd_value(seed, rng)
        if data == seed or rng.random() < 0.2:
            at = rng.randrange(len(data))
            data = data[:at] + rng.randbytes(rng.randrange(3)) + data[at + rng.randrange(4) :]
        target(app, request, data)
    assert app.log.faults() == []


def main():
    import atheris

    target = getattr(fuzz_targets, sys.argv.pop(1))
    with tempfile.TemporaryDirectory() as scratch:
        user, corpus = User(scratch), Path(scratch, "corpus")
        app = App(user.data)
        request = fuzz_targets.make_request(app, user)
        corpus.mkdir()
        for number, seed in enumerate(fuzz_targets.TARGETS[target]):
            (corpus / str(number)).write_bytes(seed)
            target(app, request, seed)  # loads what is imported lazily, so that it is instrumented
        for name, module in list(sys.modules.items()):
            if name.startswith("foreword."):
                instrument(atheris, vars(module).values(), name)

        def mutate(data, max_size, seed):
            if seed % 2:
                return atheris.Mutate(data, max_size)
            return fuzz_targets.with_odd_value(data, random.Random(seed))[:max_size]

        def run(data):
            target(app, request, data)
            assert app.log.faults() == []

        atheris.Setup([sys.argv[0], str(corpus), *sys.argv[1:]], run, custom_mutator=mutate)
        atheris.Fuzz()


def instrument(atheris, members, module):
    for member in list(members):
        if getattr(member, "__module__", None) == module:
            if isinstance(member, type):
                instrument(atheris, vars(member).values(), module)
            elif hasattr(member, "__code__"):
                atheris.instrument_func(member)


if __name__ == "__main__":
    main()
