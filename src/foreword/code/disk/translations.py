"""Recognising translations, which would repeat the original text in the results."""

import os
import re

_LANGUAGES = (
    "af|ar|az|be|bg|bn|ca|cn|cs|cy|da|de|el|eo|es|et|eu|fa|fi|fr|ga|gl|he|hi|hr|hu|hy|id|is|it|ja"
    "|jp|ka|kk|km|ko|kr|lt|lv|mk|mn|ms|nb|nl|nn|no|pl|pt|ro|ru|sk|sl|sq|sr|sv|sw|ta|te|th|tr|tw|uk"
    "|ur|uz|vi|yo|zh"
)
# As in `docs/de/intro.md`, `README.zh-CN.md`, `messages_pt_BR.properties` and `values-fr/`.
_TAG = re.compile(rf"(?i)[/._-](?:{_LANGUAGES})(?:[_-](?:r?[a-z]{{2}}|han[st]|latn|419))?(?=[/.])")
_CATALOGUES = re.compile(r"(?i)/_?(?:locales?|i18n|l10n|translations?|langs?)/")
_ENGLISH = ("en", "en-US", "en_US")


def is_translation(root: str, path: str) -> bool:
    """Its path names a language, and it is among translations or has an original beside it.

    So a team that writes its documents in one language, whichever it is, loses none of them.
    """
    path = f"/{path}"
    for tag in _TAG.finditer(path):
        before, separator, after = path[: tag.start()], tag[0][0], path[tag.end() :]
        originals = [before + after, *(before + separator + name + after for name in _ENGLISH)]
        if _CATALOGUES.search(before + separator) or any(
            os.path.isfile(root + original) for original in originals
        ):
            return True
    return False
