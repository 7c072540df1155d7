"""Which words tell what a text is about. A store of three memories has no statistics to ask."""

import re
from itertools import chain

from foreword.text.tokens import STOP_TERMS, WordCache, terms, terms_of_word, words

COMMON_WEIGHT = 0.35
NUMBER_WEIGHT = 0.5
DIGIT_WEIGHT = 0.15
# A word of an unspaced script is covered by several overlapping pairs of characters.
PAIR_WEIGHT = 0.7
# Words of other languages are not stemmed, so long ones are compared by their start.
ROOT_CHARS = 5
# With this share of its words from another language, a text is beyond an English model.
FOREIGN_SHARE = 0.15

_UNSPACED_FROM, _UNSPACED_TO = "\u3005", "\ud7a3"
_GRAMMAR_PAIR = re.compile("[\u3041-\u309f]|[的了是在吗呢我你们请把这那个]")

_FILLER = STOP_TERMS | frozenset(
    terms("""
    again all always never must already actually anymore anything everything nothing something
    both each either else ever every going forward instead rather let now ok okay once only
    other own really remember same sure thanks thank well yeah yes yet hey hi hello dont cannot
    over through via per after before until unless without within still much many few one
    thing way like want need get got go make use using used prefer rule decided
    """)
)
_FOREIGN_FILLER = frozenset(
    terms("""
    der die das den dem des ein eine einen einem einer und oder aber ist sind wird werden wir ich du
    sie es nicht kein keine mit für von zu zum zur im auf aus bei nach vor als auch nur noch immer
    nie niemals bitte wie wo wenn dass haben hat kann kannst soll muss müssen ab jetzt mehr sich uns
    unser unsere diese dieser dieses mir mal verwenden verwende nutzen benutzen über um
    le la les un une du de et ou mais est sont nous je tu vous il elle ne pas dans pour par sur avec
    au aux ce cette ces que qui toujours jamais plus se sa son notre nos l n qu c j
    utilise utilisons
    el los las una unos y pero con por para del al lo su sus como cómo qué siempre nunca ahora este
    esta esto usa usar usamos favor ya en más um uma não em na da sempre e é
    di che non gli della delle nel nella sono mai het een niet voor zijn altijd nooit
    w z się że jak zawsze nigdy
    и в во не на с со по для из к у о от это что как мы я ты вы все всегда никогда только но а же
    бы при за или пожалуйста теперь нужно надо используем используй
    """)
)
_EMPTY = _FILLER | _FOREIGN_FILLER
_FOREIGN_ONLY = _FOREIGN_FILLER - _FILLER - {"c", "e", "j", "l", "n", "o", "w", "y", "z"}

# The everyday words of English and of programming, which two texts share by chance.
_COMMON = frozenset(
    terms("""
    able add allow app application approach ask available back bad base behaviour behavior best
    better big bit break bug build call case change check class clean clear close code come command
    complete continue copy correct create current data day default define delete detail different
    directory done easy edit empty end enough error example exist expect explain fail feature field
    file find fine first fix folder follow full function generate give good great handle happen help
    idea implement include information input inside issue item keep kind know large last later leave
    left line list little local logic long look lot main match matter maybe mean message method miss
    mode module move name new next note number object old open option order output part pass people
    place plan point possible problem process project provide put question quick read ready real
    reason remove repo repository result return review right run say script second see seem send set
    show simple single small sound source specific start state step stop string stuff support system
    take task team tell test text think three time today tool top try turn two type understand
    update user value version week whole work write wrong src py ts js md
    up down off out even more most less least
    action bunch com http https
    comment doc document documentation draft finding github merge pr report summary
    actual basic exact extra general normal simplify similar whatever worth yesterday
    """)
)


def topic_terms(text: str) -> list[str]:
    """In order, with repeats."""
    found = map(_TOPIC_TERMS.__getitem__, words(text.encode(errors="replace")))
    return list(chain.from_iterable(found))


def is_foreign(text: str) -> bool:
    """Whether it is in a language other than English."""
    found = terms(text[:300])
    foreign = sum(not term.isascii() or term in _FOREIGN_ONLY for term in found)
    return foreign > FOREIGN_SHARE * len(found)


def weight(term: str) -> float:
    """From 0 to 1: how much it means when two texts share this one of their `topic_terms`."""
    if term in _COMMON:
        return COMMON_WEIGHT
    if term.isdigit():
        return NUMBER_WEIGHT if len(term) > 1 else DIGIT_WEIGHT
    return PAIR_WEIGHT if is_unspaced(term) else 1.0


def is_unspaced(term: str) -> bool:
    return _UNSPACED_FROM <= term[0] <= _UNSPACED_TO or "\u0e00" <= term[0] <= "\u0eff"


def _topic_terms_of_word(word: bytes) -> tuple[str, ...]:
    kept = filter(_is_topical, terms_of_word(word))
    return tuple(term if term.isascii() else term[:ROOT_CHARS] for term in kept)


def _is_topical(term: str) -> bool:
    if is_unspaced(term):
        return len(term) == 2 and not _GRAMMAR_PAIR.search(term)
    return term not in _EMPTY and (len(term) > 1 or term.isdigit())


_TOPIC_TERMS = WordCache(_topic_terms_of_word)
