"""The words of conversation, as they are typed. The indexes' stop words are in `tokens`."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AGREEMENT = _words("""
    ahead all awesome cool continue fine go going good great keep lgtm looks next nice now ok okay
    perfect proceed right sounds sure yeah yep yes
""")
# A message of nothing but these, such as "ok, carry on", asks for nothing by itself.
ASSENT = _AGREEMENT | _words("and carry do it on please that the y you")
COURTESY = _words("""
    bye cheers ciao cya goodbye goodnight later night thank thanks thx tomorrow ty today tonight
""")
AROUND_COURTESY = _words("""
    a call calling day done enough for help here i im is let lets ll logging lot m much off re s
    see signing so stop talk thats up very we wrap wrapping
""")
# These say nothing about code, but stand in comments often enough to match some.
CHATTER = _AGREEMENT | _words("""
    actually again already alright always another anything bye else even ever gonna got hello hey hi
    hmm instead know let lets like lot make many maybe more much must need never nope off one only
    other out over possible probably quite rather really said same say see seem something sorry
    still stuff tell thank thing think though thought up want way well whether work wrong yet done
    morning ship stop today try wait
    bitte danke ja weiter gracias sí vale merci oui да спасибо 继续 好的 谢谢 はい ありがとう
""")
