"""Everything that the sources offer for one prompt. One that fails does not stop the others."""

from collections.abc import Callable

from foreword.context import code, memories
from foreword.context.turn import Offer, Turn
from foreword.history.restore.quoting import is_filler
from foreword.text.tokens import query_terms


def recall(turn: Turn) -> Offer:
    settings = turn.request.settings
    if len(turn.prompt) < settings.min_query_length:
        return Offer(notes=["the prompt is shorter than minQueryLength"])
    has_topic = not is_filler(turn.prompt) and bool(query_terms(turn.prompt[:200]))

    # The model and the remote store work while code is ranked.
    from_remote: memories.RemoteAnswer = list
    with turn.guard("look-up"):
        if settings.code_recall or settings.memory_recall:
            turn.sources.model.begin_embedding(turn.request, turn.prompt)
        if settings.memory_recall and has_topic:
            from_remote = memories.ask_remote(turn)

    from_code = _ask(turn, "code recall", settings.code_recall, lambda: code.offer(turn))
    from_memory = _ask(
        turn,
        "memory recall",
        settings.memory_recall,
        lambda: memories.for_prompt(turn, from_code.items, from_remote) if has_topic else Offer(),
    )
    return Offer(
        from_code.items + from_memory.items,
        from_code.passed_over + from_memory.passed_over,
        from_code.notes + from_memory.notes,
    )


def recall_for_action(turn: Turn) -> Offer:
    is_on = turn.request.settings.memory_recall
    return _ask(turn, "memory recall", is_on, lambda: memories.for_action(turn))


def _ask(turn: Turn, source: str, is_on: bool, offer: Callable[[], Offer]) -> Offer:
    if not is_on:
        return Offer(notes=[f"{source} is switched off"])
    with turn.guard(source):
        return offer()
    return Offer(notes=[f"{source} failed; run `foreword doctor`"])
