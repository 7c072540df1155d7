"""Wording that marks a rule, a change of mind, a refusal or a passing remark.

Each pattern has a line or a few for English, then for German, French, Spanish and Portuguese,
Italian, Dutch and Polish, Russian, and last the scripts without spaces. A language that is missing
here loses only capture: what was said in it is still recalled as an excerpt.
"""

import re


def _any_of(spaced: str, unspaced: str = "(?!)") -> re.Pattern[str]:
    """Each line holds alternatives. Patterns are matched against `plain` text."""
    first, second = (
        "|".join(map(str.strip, part.strip().splitlines())) for part in (spaced, unspaced)
    )
    return re.compile(rf"(?<!\w)(?:{first})(?!\w)|{second}")


def plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").replace("*", "").split())


# Says outright that something is to last.
STANDING = _any_of(
    """
    from (?:now|here|today) on|going forward|in (?:the )?future,|for future reference|as a rule
    (?:remember|keep in mind|bear in mind|for the record|note to self)(?: this| that)? ?[:,]
    ^(?:please )?(?:remember|(?:keep|bear|have) in mind) (?:that|to always|we|our)
    ^(?:please )?remember the(?= (?:\\w+ ){1,3}(?:is|are|lives?) )
    ^(?:[\\w']+,? ){0,3}(?:rule|convention|policy|decision)(?: (?:for|of|in|on) [^:]{1,40})?:
    ^(?:decided|guideline|preference):|by convention|as a convention
    (?:our|the|team|house|project) (?:rule|convention|policy|decision|standard)(?: here)? is
    (?<!why )we(?:'ve| have)? (?:\\w+ly )?(?:decided|agreed|chose|settled on|rejected|ruled out)
    we(?:'ve| have)? standardi[sz]ed|(?:the team|i)(?:'ve| have| has)? (?:decided|chosen|rejected)
    the team agreed|note for (?:the future|later)
    ab (?:jetzt|sofort|heute)|von nun an|in zukunft|künftig|grundsätzlich|merke? dir|regel:
    wir haben (?:uns )?(?:\\w+ ){0,4}(?:entschieden|beschlossen)|entscheidung:
    désormais|dorénavant|à partir de maintenant|retiens|règle ?:|(?:avons|on a) (?:décidé|choisi)
    a partir de (?:ahora|agora|hoy|hoje)|de ahora en adelante|de agora em diante|recuerda que
    lembre-se|reg[lr]a:|decidimos|hemos decidido|acordamos|elegimos|escolhemos
    d'ora in (?:poi|avanti)|ricorda che|regola:|abbiamo (?:deciso|scelto)
    voortaan|vanaf nu|onthoud|we hebben besloten|od teraz|zapamiętaj|zasada:|zdecydowaliśmy
    отныне|впредь|с этого момента|запомни|правило:|мы (?:решили|договорились|выбрали)
    """,
    """
    从现在[开起]|今后|以后都|记住|我们(?:决定|约定|规定)|规则[:：]|约定[:：]|一律|统一[使采]?用
    今後は|これからは|覚えて|ルール[:：]|ことに(?:しま|した|決)|に統一
    앞으로|기억해|규칙:|기로 (?:했|결정)
    """,
)

# A rule, unless the sentence reports a fault. For English, see `english.RULE`.
ABSOLUTE = _any_of(
    """
    immer(?! noch| wieder)|niemals|nie|stets|ausschließlich|muss|müssen|darf|dürfen
    toujours(?! pas)|jamais|doit|doivent|interdit
    siempre|sempre|nunca|jamás|deben?|devem?|prohibido|proibido|mai|devono|vietato
    altijd|nooit|zawsze|nigdy
    всегда|никогда|нельзя|обязательно|запрещено|должн[аоы]|должен
    """,
    "始终|永远|必须|禁止|绝不|绝对不|不得|务必|不允许|必ず|常に|絶対|てはいけ|항상|반드시|절대",
)

# How things are done here.
PRACTICE = _any_of(
    """
    wir (?:verwenden|nutzen|benutzen|deployen|speichern|schreiben)|ich bevorzuge
    (?:verwenden|nutzen|benutzen|deployen|speichern) wir
    nous (?:utilisons|déployons|stockons)|on (?:utilise|déploie|stocke)|je préfère
    usamos|utilizamos|desplegamos|guardamos|prefiero|prefiro|usiamo|utilizziamo|preferisco
    we gebruiken|używamy|мы (?:используем|храним|деплоим)|я предпочитаю
    """,
    "我们[只都]?[使采]?用|我(?:更喜欢|偏好)|を使(?:います|っています|用します)|사용합니다",
)

# Something that held is given up. What follows, up to a SUCCESSOR, is that thing.
ABANDONING = _any_of(
    """
    dropped|ditched|abandoned|retired|replaced|stop(?:ped)? using|no longer|got rid of
    (?:switch|mov|migrat|chang)(?:ed|ing)(?: \\w+){0,3}? (?:away from|from|off)|switch from
    nicht mehr|kein\\w*(?= \\w+ mehr)|abgeschafft|(?:n'\\w+|ne \\w+) plus|abandonné|remplacé
    ya no|dejamos de|abandonamos|reemplazamos|(?:não|nao) \\w+ mais|substituímos|non \\w+ più
    niet meer|już nie|больше не|отказались от|перешли с
    """,
    "不再|弃用|放弃|をやめ|廃止|더 이상",
)
# Unlike "dropped X for Y", these name no successor: "no longer use X for Y".
CEASING = _any_of("no longer|stop(?:ped)? using|nicht mehr|ya no|больше не")
SUCCESSOR = _any_of(
    """
    (?<!support )for|with|to|in favou?r of|by|and|durch|für|zu|auf|par|pour|por|para|con|на|в пользу
    """,
    "改用|改为|改成|换成",
)

# Says outright that it takes the place of something said before.
OVERRULING = _any_of(
    """
    amend(?:ment|ments|ed|ing)|supersed\\w*|(?:this overrides|^overriding) (?:the|what|my|our)
    change of (?:plans?|mind|policy)|changed? (?:my|our) minds?|scratch that|correction:
    on second thought|revis(?:ed|ion|ing)|updates?(?: to| on) (?:the|our)|update:|change:
    (?:new|updated) (?:rule|policy|decision|convention|plan)|forget (?:what|that|the)
    änderung|korrektur|changement|corrección|mudança|поправка
    """,
    "更正|変更",
)
# Gives an amount a new value, whoever did it.
ADJUSTING = re.compile(
    r"\b(?:chang|rais|lower|bump|increas|decreas|reduc|extend|shorten)ed(?: [\w-]+){0,5} to \W?\d"
)
# Or says so in everyday words.
CORRECTING = re.compile(
    rf"^(?:(?:no|oh|wait|sorry)\W+)*actually\b|\binstead\b(?! of)|{OVERRULING.pattern}"
    rf"|{ADJUSTING.pattern}"
    r"|\bwe(?:'ve| have)? (?:chang|switch|mov|migrat|rais|lower|bump|increas|reduc)ed\b"
)
# Hints at it.
AMENDING = _any_of(
    """
    actually|any ?more|instead(?! of)|after all|going forward
    (?<!for )(?<!right )(?<!just )now(?!,? (?:let|i))
    (?:chang|switch|mov|migrat|rais|lower|bump|increas|reduc|extend|shorten)\\w*(?: \\w+){0,4} to
    jetzt|ab sofort|von nun an|stattdessen|geändert|umgestellt|doch
    maintenant|désormais|dorénavant|finalement
    ahora|agora|cambio|cambiamos|mudamos|adesso|d'ora in poi
    voortaan|teraz|теперь|отныне|изменили|перешли на
    """,
    f"改用|改为|改成|换成|现在|今後は|これからは|切り替え|이제|변경|앞으로|{OVERRULING.pattern}",
)

# What follows in the clause is refused.
NEGATING = _any_of(
    """
    not|never|no|nor|\\w+n't|dont|cannot|avoid|without|instead of|rather than|rejected|ruled out
    nicht|nie|niemals|kein\\w*|statt|anstatt|ohne|ne|n'\\w+|pas|jamais|sans|au lieu d\\w*
    nunca|jamás|sin|en (?:vez|lugar) de|não|sem|non|mai|invece di|niet|nooit|geen|nigdy
    не|никогда|нельзя|вместо|без
    """,
    "不要|不用|不能|不得|不是|禁止|绝不|不允许|别用",
)
# What went before in the clause is refused.
NEGATED = _any_of(
    "(?:is|are|was|were) (?:rejected|banned|forbidden|not allowed|ruled out|deprecated)|verboten",
    "ではなく|ないで|ません|てはいけ|をやめ|廃止|말고|하지 마|않",
)

# Meant for the moment only.
PASSING = _any_of(
    """
    for now|right now|just now|(?:this|just) once|this time|(?<!from )today|tonight|tomorrow|yet
    for the (?:moment|time being)|temporar(?:y|ily)|until (?:i|we|you)|never ?mind
    (?:don't|do not) \\w+ anything|for a (?:bit|moment|sec\\w*|while)|for the next
    (?:this|the current) (?:pr|branch|commit|session|task|run|turn|change|one|case|chat|step|fix)
    vorerst|erstmal|diesmal|(?<!ab )heute|für jetzt|vorübergehend
    pour (?:l'instant|le moment)|cette fois|aujourd'hui
    por (?:ahora|enquanto|el momento)|d?esta vez|per ora|stavolta|voor nu|na razie
    пока|сегодня|временно|на этот раз
    """,
    "暂时|这次|今天|临时|とりあえず|今回|今日|一旦|일단|이번|오늘",
)

# Thinking aloud.
UNSURE = _any_of(
    """
    maybe|perhaps|probably|might|wonder\\w*|not sure|i (?:guess|think|thought|assume|hope|feel)
    hm+|in theory|what if|seems?|looks like|could|would|consider|apparently|suppose\\w*
    vielleicht|eventuell|ich glaube|peut-être|je pense|quizás?|tal ?vez|creo que|acho que|forse
    misschien|może|может быть|наверное|кажется
    """,
    "也许|可能|好像|かも|たぶん|아마",
)

# Reporting that something went wrong, where "always" and "never" describe the fault.
COMPLAINING = _any_of(
    """
    bugs?|broken|fail(?:s|ing)|crash(?:es|ing)|hangs|wrong|flaky|still|why|weird|for some reason
    (?:the|an|this) (?:issue|problem|error)|caus(?:es|ing)|incorrect\\w*|even (?:when|if|though)
    fehl\\w*|kaputt|warum|stürzt|échoue|plante|erreur|pourquoi|falla|falha|fallisce|por qué
    падает|ошибк\\w*|почему
    """,
    "报错|失败|崩溃|为什么|失敗|落ち|실패",
)

REASON = _any_of(
    """
    because|since|so that|otherwise|the reason|that way|weil|denn|sonst|parce qu\\w*|car|sinon
    porque|perché|omdat|ponieważ|потому что|иначе
    """,
    "因为|否则|なぜなら|ため|때문",
)
