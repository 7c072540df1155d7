"""The searches of the commands and of MCP, which give their best and say if it is weak."""

from dataclasses import replace
from functools import partial

from foreword.code.analysis.records import split_lines
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking import lines, prompt
from foreword.code.ranking.ranker import Hit, Ranking
from foreword.code.ranking.reader import Reader
from foreword.code.ranking.sources import SourceLoader
from foreword.core.request import Request
from foreword.errors import ForewordError

RESULT_LINES = 80
USUAL_TOP_K = 10
MATCH_CHANCE = 0.4  # that any file answers; below it, the results are marked as weak


def search(
    loader: SourceLoader, request: Request, snapshot: Snapshot, text: str, top_k: int, but: str = ""
) -> list[Hit]:
    """One hit a file, best first, of any file `but` one."""
    sources = loader.sources(request, snapshot, wait=True)
    embed = partial(loader.model.embed_query, request, text, wait=True)
    parsed = prompt.parse(text, literally=True)
    ranking = Ranking(sources, parsed, embed, extra=max(0, top_k - USUAL_TOP_K))
    if not ranking.paths:
        return []
    chance, hits = ranking.model.match_chance(ranking.features), list[Hit]()
    for number in ranking.prediction.order:
        is_wanted = len(hits) < top_k and ranking.is_match(number) and ranking.paths[number] != but
        score = chance * float(ranking.prediction.shares[number])
        if is_wanted and (hit := ranking.hit(number, RESULT_LINES, score)):
            hits.append(replace(hit, is_weak=chance < MATCH_CHANCE))
    return hits


def related(
    loader: SourceLoader, request: Request, snapshot: Snapshot, path: str, line: int, top_k: int
) -> list[Hit]:
    """Code in other files that is like the definition at this line."""
    text, files = snapshot.read(path), Reader(snapshot).files([path])
    if text is None or not files:
        raise ForewordError(f"{path} has just changed; try again")
    all_lines = split_lines(text)
    if not 1 <= line <= len(all_lines):
        raise ForewordError(f"{path} has no line {line}; give one from 1 to {len(all_lines)}")
    first, last, _ = lines.around(files[0], line, RESULT_LINES // 2)
    query = "\n".join(all_lines[first - 1 : last])[: request.settings.max_query_chars]
    return search(loader, request, snapshot, query, top_k, but=path)
