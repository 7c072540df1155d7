"""Everything that the sources offer for one prompt. One that fails costs only its own part."""

from collections.abc import Callable

from foreword.context import code, memories
from foreword.context.turn import Offer, Turn
from foreword.search.model import begin_embedding


def recall(turn: Turn) -> Offer:
    settings = turn.request.settings
    if len(turn.prompt) < settings.min_query_length:
        return Offer(notes=["the prompt is shorter than minQueryLength"])

    # The model and the remote store work while code is ranked.
    look_up = None
    with turn.request.runtime.log.guard("look-up"):
        if settings.code_recall or settings.memory_recall:
            begin_embedding(turn.request, turn.prompt)
        if settings.memory_recall:
            look_up = memories.LookUp(turn)

    from_code = _ask(turn, "code recall", settings.code_recall, lambda: code.offer(turn))
    from_memory = _ask(
        turn,
        "memory recall",
        settings.memory_recall,
        lambda: (look_up or memories.LookUp(turn)).offer(from_code.items),
    )
    return Offer(
        from_code.items + from_memory.items,
        from_code.passed_over + from_memory.passed_over,
        from_code.notes + from_memory.notes,
    )


def _ask(turn: Turn, source: str, is_on: bool, offer: Callable[[], Offer]) -> Offer:
    if not is_on:
        return Offer(notes=[f"{source} is switched off"])
    with turn.request.runtime.log.guard(source):
        return offer()
    return Offer(notes=[f"{source} failed; run `foreword doctor`"])
