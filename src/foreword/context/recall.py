"""Everything that the sources offer for one prompt, less what the agent already has."""

from foreword.context import code, memories
from foreword.context.turn import Item, Offer, Turn
from foreword.search.model import begin_embedding


def recall(turn: Turn) -> Offer:
    """A source that fails costs only its own part."""
    settings, log = turn.request.settings, turn.request.runtime.log
    if len(turn.prompt) < settings.min_query_length:
        return Offer(notes=["the prompt is shorter than minQueryLength"])
    if settings.code_recall or settings.memory_recall:
        begin_embedding(turn.request, turn.prompt)
    code_offer = Offer(notes=["code recall is switched off"])
    memory_offer = Offer(notes=["memory recall is switched off"])
    finish_memories = None
    if settings.memory_recall:
        memory_offer = Offer(notes=["memory recall failed; run `foreword doctor`"])
        with log.guard("memory look-up"):
            finish_memories = memories.begin(turn)
    if settings.code_recall:
        code_offer = Offer(notes=["code recall failed; run `foreword doctor`"])
        with log.guard("code recall"):
            code_offer = code.offer(turn)
    if finish_memories:
        with log.guard("memory recall"):
            memory_offer = finish_memories(code_offer.items)

    merged = Offer(
        passed_over=code_offer.passed_over + memory_offer.passed_over,
        notes=code_offer.notes + memory_offer.notes,
    )
    for item in code_offer.items + memory_offer.items:
        if reason := _why_needless(turn, item):
            merged.passed_over.append((item, reason))
        else:
            merged.items.append(item)
    return merged


def _why_needless(turn: Turn, item: Item) -> str:
    if item.key in turn.agent.told:
        return "already injected in this session"
    if item.path and item.lines and turn.agent.holds(item.path, item.lines):
        return "the agent has read these lines"
    return ""
