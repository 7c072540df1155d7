"""The gate: which of the ranked files get their code shown, which a pointer, and which nothing."""

import math
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np

from foreword.code.ranking.model import Features, Prediction, sigmoid
from foreword.code.ranking.prompt import Prompt
from foreword.code.ranking.signals import Signals

Tier = Literal["code", "pointer"]

# A prompt that is less likely than this to be about the project gets only what it names.
TOPIC_CHANCE = 0.5
SURE_SYMBOL = 0.5  # the signal for a name that is surely code, and that one or two files define
# The share of a prompt's words that a file must have: one of the kind that is asked for,
# and any at all if the prompt is in another script.
KIND_WORDS, FOREIGN_WORDS = 0.35, 0.3

# The rest are probabilities of use.
SPEAKING_CHANCE = 0.46  # that any of the likeliest files is used; below it, no guess is given
DECIDING_FILES = 3  # only these count: files tend to be used together, so more add little
POINTER_CHANCE = 0.15
CODE_CHANCE = 0.4  # that the lines are read
NAMED_CODE_CHANCE = 0.15  # the same, for the file that a short prompt names
MAX_SHOWN = 3
# The model is overconfident about pasted issues, so one gets this many files if any is plausible.
ISSUE_FILES, ISSUE_CHANCE = 5, 0.15


class Candidate(NamedTuple):
    chance: float  # that the agent uses the file
    read_chance: float  # that it reads the lines which would be shown
    is_named: bool = False  # outright, by the prompt
    is_touched: bool = False  # the agent knows of it, and needs no pointer


def candidates(
    prediction: Prediction, signals: Signals, features: Features, prompt: Prompt, shift: float = 0
) -> list[Candidate]:
    """In the order of their rank. `shift` is what the project's record adds to the log odds."""
    is_named = signals["path in prompt"] == 1
    best = prediction.order[0]
    is_named[best] |= bool(signals["path in prompt"][best])  # of several files of that name
    if prompt.is_request:
        is_named |= signals["defines symbol"] >= SURE_SYMBOL
        is_of_kind = signals["prompt asks for its kind"] * signals["share of words found"]
        is_named[best] |= is_of_kind[best] >= KIND_WORDS
        if (is_paired := signals.get("test or subject of touched file")) is not None:
            is_named[best] |= bool(is_paired[best] * signals["prompt asks for tests"][best])
    is_on_topic = prediction.on_topic >= TOPIC_CHANCE or is_named.any()
    # The model of meaning knows only English, and finds all text in another script alike.
    is_unknown = features["foreign script"] > 0.5 and features["share in one file"] < FOREIGN_WORDS
    is_possible = is_named | (is_on_topic and not is_unknown)
    log_odds = np.array([prediction.use, prediction.read]) + shift * ~is_named
    chances = sigmoid(log_odds) * is_possible
    columns = *chances, is_named, signals["already touched"] > 0
    return list(map(Candidate, *(column[prediction.order].tolist() for column in columns)))


def choose(
    candidates: Sequence[Candidate], prompt: Prompt, top_k: int, seen: Collection[int] = ()
) -> dict[int, Tier]:
    """Files are known by their position in `candidates`, which are in the order of their rank.

    One whose lines the agent has `seen` is no reason to speak of the rest.
    """
    chances = [candidate.chance for candidate in candidates]
    named = [at for at, candidate in enumerate(candidates) if candidate.is_named]
    readable = [at for at, found in enumerate(candidates) if found.read_chance >= CODE_CHANCE]
    likely = [
        at
        for at, candidate in enumerate(candidates)
        if at in readable or (candidate.chance >= POINTER_CHANCE and not candidate.is_touched)
    ]
    likely.sort(key=lambda at: -chances[at])
    unseen = [at for at in likely[:DECIDING_FILES] if at not in seen]
    if 1 - math.prod(1 - chances[at] for at in unseen) < SPEAKING_CHANCE:
        likely = []
    is_issue = prompt.is_issue and max(chances) >= ISSUE_CHANCE
    best = range(min(ISSUE_FILES, len(chances))) if is_issue else ()
    chosen = list(dict.fromkeys([*best, *named, *likely]))[:top_k]

    shown = [at for at in likely if at in readable and (at in best or not is_issue)]
    if prompt.is_request:
        shown = [at for at in named[:1] if candidates[at].read_chance >= NAMED_CODE_CHANCE] + shown
    elif is_issue and shown:  # code stands above pointers, and the best file must come first
        shown = [0, *shown]
    shown = list(dict.fromkeys(shown))[:MAX_SHOWN]
    return {
        at: "code" if at in shown else "pointer"
        for at in sorted(chosen)
        if at in shown or at in named or not candidates[at].is_touched
    }
