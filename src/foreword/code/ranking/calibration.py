"""Correcting the probabilities for one project, by what its agent went on to use."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from foreword.code.ranking import gate
from foreword.code.ranking.model import sigmoid

# The chances of a prompt's likeliest files, by path, before any shift. It is made whether or not
# the gate spoke, so a project that has gone quiet can earn its way back.
Forecast = dict[str, float]

FORECAST_FILES = 3
TURNS = 60
HALF_LIFE = 25  # in turns
PRIOR = 1.0  # the precision of a normal prior on the shift, which is centred on zero
SHIFTS = np.linspace(-6, 0.5, 66)


def forecast(paths: Sequence[str], candidates: Sequence[gate.Candidate]) -> Forecast:
    """What is named outright comes anyway, and says nothing of how well the rest is guessed."""
    guesses = [
        (candidate.chance, path)
        for path, candidate in zip(paths, candidates, strict=True)
        if candidate.chance >= gate.POINTER_CHANCE and not candidate.is_named
    ]
    return {path: chance for chance, path in sorted(guesses, reverse=True)[:FORECAST_FILES]}


def shift(newest_first: Iterable[tuple[Forecast, Collection[str]]]) -> float:
    """What to add to the log odds for the forecasts to fit best the files that each turn used."""
    rows = [
        (chance, path in used, 0.5 ** (age / HALF_LIFE))
        for age, (chances, used) in enumerate(newest_first)
        for path, chance in chances.items()
    ]
    if not rows:
        return 0.0
    given, was_used, weights = np.array(rows).T
    given = given.clip(max=0.999)
    shifted = sigmoid(np.log(given / (1 - given)) + SHIFTS[:, None])
    fit = np.log(np.where(was_used, shifted, 1 - shifted)) @ weights - PRIOR * SHIFTS**2 / 2
    return round(float(SHIFTS[fit.argmax()]), 1)
