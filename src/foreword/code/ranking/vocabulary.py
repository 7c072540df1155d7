"""Kinds of everyday word that tell what sort of prompt it is."""

from foreword.text import tokens

# Words of conversation, which stand in comments often enough to match something.
CHATTER = frozenset(
    tokens.terms("""
    actually again ahead all already alright always another anything awesome bye cool continue
    else even ever fine go going gonna good got great hello hey hi hmm instead know let lets like
    lgtm look lot make many maybe more much must need never nice nope now off ok okay one only other
    out over perfect possible probably proceed quite rather really right said same say see seem
    something sorry sounds still stuff sure tell thank thing think though thought up want way
    well whether work wrong yeah yep yes yet done keep morning next ship stop today try wait
    bitte danke ja weiter gracias sí vale merci oui да спасибо 继续 好的 谢谢 はい ありがとう
    """)
)
PERSONAL = frozenset(tokens.terms("i me my we our you it this that"))
ASKING = frozenset(tokens.terms("how where which what explain"))
REFERRING = frozenset(
    tokens.terms("about also else it now same that them there these they this those")
)
OURS = frozenset(tokens.terms("we our"))
PROGRAMMING = frozenset(
    tokens.terms("""
    add broken bug class code crash debug defined error exception explain extend fail file fix
    function handle implement logic method module refactor rename return review support test update
    """)
)
GIT = frozenset(tokens.terms("commit push pr merge rebase"))
