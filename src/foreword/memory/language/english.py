"""The shapes of English sentences. In English, where a cue stands says as much as the cue.

"Never log it" is a rule, and "it never logs" is a complaint. Patterns match `cues.plain` text.
"""

import re

_OPENER = (
    r"(?:(?:ok(?:ay)?|yes|yeah|no|nope|right|exactly|also|and|but|so|oh|btw|by the way|please|fyi"
    r"|actually|again|note|important|reminder|careful|heads[- ]up|one (?:more|last) thing|update"
    r"|(?:in|for|on) (?:this|our|the) \w+|here|just so you know|in general)\b[\s,:.!—–-]*){0,6}"
)
_CLAUSE = rf"(?:^|[,;:—–] ?| - | but ){_OPENER}"
_HABITS = (
    "use|deploy|prefer|keep|store|write|follow|support|target|name|ship|release|require|allow|avoid"
    "|pin|squash|rebase|format|indent|host|run|build|test|log|put|treat|version|commit|manage"
)
_CHANGES = "dropped|ditched|abandoned|retired|replaced|switched|moved|migrated|stopped|no longer"
_NOT_AN_ORDER = r"(?!\w+(?:[^e]ed|[^su]s)\b|been|seen|got|had|good|nice)"
_ADOPTING = r"(?:use|using|support|adopt|allow|depend on)\b(?! (?:too|so|more|the|an?)\b)"
# A plural with no article means all of its kind: "error messages", but not "the tests".
_THINGS = (
    r"(?:all |new )?(?!(?:the|th[eo]se|this|its?|my|your|both|some|no|if|when)\b)"
    r"(?:[\w-]+ ){0,2}[\w-]+[^su\W]s"
)

_RULE_OPENINGS = (
    r"(?:(?:you|we) (?:should|must|have to|need to|will) |make sure (?:to|you) |let's "
    r"|i (?:want|need) you to )?"
    rf"(?:always|never|don't ever|do not ever) {_NOT_AN_ORDER}",
    rf"we(?: (?:only|always|never|now|all|generally|don't|do not))* (?:{_HABITS})\b",
    r"we (?:don't|do not|never) (?:want|ever)\b",
    rf"we(?:'re| are|'ll| will| won't| can't| cannot)(?: not)?(?: going to)? {_ADOPTING}",
    r"we (?:went with|picked|opted for|settled for) [^;]{2,80}\b(?:because|since|over|instead)\b",
    r"(?:whenever|every time|any time) (?:you|we) "
    r"(?!are\b|can\b|get\b|want|like|run\b)[^,]{5,80}, ",
    r"(?:make sure|remember|be sure) (?:to|you) .*\b(?:every|each|whenever)\b",
    r"(?:don't|do not) [^,;]{3,60}(?:, ever\b| in (?!th[ei])(?:\w+ )?\w+[^s]s\W*$)",
    r"(?:my|our) (?:preference|default|practice) is\b",
    r"we (?:need|have) to accept that\b",
    r"we (?:always|never) (?!\w+ed\b|get|got|had|saw|see|did)",
    rf"we(?:'ve| have|'re| are)? (?:{_CHANGES}|going with|sticking|switching|dropping)\b",
    r"i(?: always| generally| really)? (?:prefer|hate|dislike|never want|always want)\b",
    r"(?:don't|do not|stop) (?:use|using)\b",
    r"use [^,;]{2,40} for (?:all|every)\b",
    r"(?:every|all new) (?:\w+ ){1,2}(?:needs?|should|gets?|ha(?:s|ve) to)\b",
    r"we (?:changed|raised|lowered) [^,;]{3,60} to\b",
    r"we tried [^;]{3,80}\b(?:rejected|abandoned|reverted)\b",
    r"(?:use|prefer) [^,;]{2,60}(?:, not|, never| not| rather than| over) ",
    r"(?:we (?:don't|do not) mock|the team (?:prefers|likes|wants)|nobody (?:may|pushes|merges))\b",
    r"i (?:don't|do not) want (?!to\b|you\b|the\b|th[ei]s|that|it\b|an?\b)"
    r"[^,;]{3,40} in (?!th[ei])",
    r"i want (?:all new|every new) ",
    r"i like [^,;]{0,30}[^su\W]s (?:in|to be|with) ",
    r"make sure (?:that )?(?:every|all new) ",
    r"(?:ask|check with)(?: me)? (?:first )?before (?!you (?:go|proceed|continue|start))",
    r"(?:when|before|after) (?:(?:you (?:add|write|change|create)) an?|writing|adding|creating) "
    r"(?!th[ei]s?e?\b|it\b)[^,]{3,40}, (?!i\b|it\b|the\b|we\b)",
    r"(?:before|after) (?:each|every) [^,]{3,30}, (?!i\b|it\b|the\b|we\b)",
    r"run [^,;]{3,40} (?:before|after) (?:each|every) ",
    r"keep (?:\w+ )?\w+s (?:under|below|short|small)\b",
    r"only the (?:\w+ ){1,3}may\b",
)
_RULE_PHRASES = (
    r"\b(?:should|has to|have to|is to|are to) (?:always|never)\b",
    r"(?<!\bit )(?<!\bthe fix )\bmust\b(?! have \w+(?:ed|en)\b| be a bug)"
    r"(?!.*\b(?:afterwards|before you fin))",
    # About things in general, not "the file" at hand.
    rf"^{_OPENER}(?:don't|do not|stop(?= \w+ing)) (?!worry|think|know|forget|bother|mind|see|get)"
    r"\w+ (?!the\b|th(?:is|at|ese|ose)|it\b|any|an?\b|m[ey]\b|too\b|and\b|or\b)\w+ \w+ \w+",
    r"\b(?:is|are) (?:always|only ever) (?:\w+ed|kept|written|sent|in)\b",
    r"^(?:\S+ ){1,4}(?:is|are) never (?:\w+ed|kept|written|sent)\b",
    r"^(?:[\w-]+ ){0,2}\w+s (?:always|never) (?:use|go|live|default|start|end|carry|come)\b",
    r", never \w",
    r"\b(?:is|are|was) (?:forbidden|banned|not allowed|mandatory|rejected|ruled out)\b",
    rf"^{_OPENER}{_THINGS} (?:should(?:n't)?|need to|have to) "
    r"(?!pass|now|work|already|still|have been)",
    r"^(?!.*\b(?:where|what|which|find|look)\b)in this (?:repo|repository|project|codebase), \w+s ",
    r"^use [^,;]{2,60} in this (?:repo|repository|project|codebase)\b",
    r"^no (?!errors|need)[^,;]{3,40} (?:outside|allowed|anywhere)\b",
    r"^important: (?!.*\b(?:i|you|your)\b).*\b(?:only|can't|cannot|requires?)\b",
    # Corrections that give the right value beside the wrong one.
    r"^(?:no|actually)\b(?!.*\bi\b).*\b(?:is|are|use|uses|returns?) "
    r"[^,;]{1,40}(?:, not \S+| instead)\W*$",
    r"^the [^,;]{3,40} (?:is|are) now \d[^,;]{0,20}(?: instead of|, not) \d",
    rf"^{_OPENER}(?:only use|avoid(?! the| an?\b| that)) \w",
    rf"^{_OPENER}{_THINGS} (?:go|live|belong|stay) [^,;]{{3,50}}, not ",
    r"^all (?!the\b|of\b|th[eo]se)(?:\w+ ){1,3}(?:(?:is|are) in|go(?:es)? through)\b",
    r"\b(?:is|are) off[- ]limits\b",
    r"^it(?:'s| is) important that (?:all|every)\b",
    r"\bwherever (?:we can|possible)\b",
    r"\bin this (?:repo|repository|project|codebase),? we\b",
    r"^(?!if )(?:\S+ ){1,8}(?:is|are) (?:\w+ ){1,3}source of truth\b",
    r"\bwe\b[^,;]{3,80}\b(?:on purpose|by design)\b",
    r"\bwe (?:deliberately|intentionally|explicitly) ",
    r"\bwe've (?:found|learned) that\b",
    r"\b(?:guiding|overriding) (?:principle|directive|rule)\b",
    r"\b(?:make sure|let's)\b[^,;]{0,30}\b(?:use|using)\b[^,;]{3,40}\beverywhere\b",
    r"^(?:amendment:|correction:|change of plans?|scratch that)",
)
RULE = re.compile("|".join([f"{_CLAUSE}(?:{'|'.join(_RULE_OPENINGS)})", *_RULE_PHRASES]))

# A choice lasts if it comes with its reason or with what it was preferred to.
CHOICE = re.compile(
    rf"{_CLAUSE}(?:(?:let's|we'll|we will|we should) (?:use|go with|stick|keep|not use|switch)"
    r"|use|don't|do not)\b(?!.*\bi )"
)
ALTERNATIVE = re.compile(r"\b(?:instead of|rather than|everywhere)\b|, not ")

OBJECTION = re.compile(r"^(?:no\W+)?that(?:'s| is) (?:wrong|not right|incorrect)[:,] ")
ASKING = re.compile(
    rf"{_OPENER}(?:can|could|would|will|should|shall|do(?! not)|does|did|is|are|why|how|what|which)"
    r"(?![\w'])"
)
ORDER = re.compile(
    r"(?:(?:ok(?:ay)?|now|also|and|then|please|yes|yeah|hey|so)\W+)*"
    r"(?:can|could|would|why|how|what|where|let's|lets|i(?:'d| would) like|i want|i need|we need"
    r"|add|fix|write|create|implement|run|check|make|update|remove|look|show|explain|review|commit"
    r"|respond|reply|address|continue|push|refactor|help|tell|go|try|investigate"
    r"|have a|take a|see|ignore"
    r"|give|list|read|rename|move|build|open|find|merge|compare|inline|mark|reset|revert|debug"
    # Any other verb shows by the article after it.
    r"|(?!(?:in|on|at|by|to|for|with|from|if|when|after|before|all|only|but|note|not?|here)\b)"
    r"[a-z]+(?<!ly)(?<!ing) (?:the|a|an|this|that|these|it|some|my|me))\b"
)
# Such a sentence leans on what came before it, and would mean nothing in another session.
LEANING = re.compile(
    rf"^{_OPENER}(?:it(?!(?:'s| is) important)|its"
    r"|this(?! (?:repo|project|codebase|team))|that|these|those|they|there|he"
    r"|she|which|then|otherwise|like)\b"
    r"|\b(?:use|do|keep|prefer|want|like|with) (?:it|this|that|these|those|them)\b(?! repo| proj)"
    r"|^but (?:if|when) |\b(?:option|line) \d|\bthe (?:above|following)\b"
)
# A prompt that a program puts before every task, or that is being written for one.
PERSONA = re.compile(r"\s*(?:system: ?)?you are (?:an?|the) ", re.IGNORECASE)
# What is going on at the moment, and who is doing it.
NEWS = re.compile(
    r"\b(?:i|i'm|i've|me|my|you|your|got|just|there's|there is|here|again|fail\w*|feedback"
    r"|comment|stopped|did|didn't|isn't|doesn't|can't|ok|okay|yeah|yup|oh|ah|let's)\b"
    r"|\.\.\.|:[()]|:$"
)
# A piece of a longer exchange, or somebody else's words.
FRAGMENT = re.compile(
    r"""^(?:(?:and|or|but|so|with|back)\b|["“(,/]|\d+[,:]|q(?:uestion)?: )|\?|(?<!\S)/[\w-]+$"""
)
# Work that is still to be done says nothing of how things are afterwards.
WISH_OR_FAULT = re.compile(
    r"\b(?:(?:should|need to|want to|wanting to) (?:add|include|fix|remove|check|update|have|move)"
    r"|lacks?|omits?|missing|duplicate[sd]|not (?:correct|working|being)|severity|nitpick"
    r"|(?:the|this|that|my) pr)\b"
)
CHAT = re.compile(
    r"\b(?:i'll|i mean|thanks|makes (?:\w+ )?sense|good (?:point|catch))\b|^\W*agreed"
)
ANNOUNCING = re.compile(r"(?:(?:now|first|next),? )?(?:let me|let's)\b|.*:$")
# Names what takes the place of the thing that the sentence before gave up.
REPLACING = re.compile(r".*\b(?:now|instead|from now on)\W*$|(?:we now|now we|instead)\b")
CONTINUING = re.compile(r"(?:it|they|that|those|we tried|use|only)\b")
# What comes after these words is somebody else's text.
PASTE_INTRODUCTION = re.compile(
    r"\b(?:says?|said|wrote|reads|output|logs?|error|warning|feedback|comments?|review|message|plan"
    r"|page|article|readme|docs?|email|text|following|pasted?|translate|summari[sz]e|proofread"
    r"|(?:got|get|getting|see|seeing|found|at|fix) this)\b[^:.]{0,40}:(?:\s|$)",
    re.IGNORECASE,
)
# Words that no other language here has.
OWN_WORDS = re.compile(
    r"\b(?:the|and|are|it|of|with|that|this|for|always|never|must|not|you|from|by|allowed"
    r"|forbidden|banned|mandatory|dropped|ditched|abandoned|retired|replaced|longer|using|rid|off)\b"
)
