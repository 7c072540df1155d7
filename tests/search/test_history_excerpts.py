"""Each result says where the query's words are, so that no caller needs a tokenizer."""

from support.chats import import_chat, search


def marked(result):
    return [result["excerpt"][start:end] for start, end in result["matches"]]


def test_words_are_marked_as_the_search_matches_them(user):
    user.repository()
    cases = {
        "the naming of a branch": ("The Branches were\n  named twice.", ["Branches", "named"]),
        "header": ("🙂 See parseHeaders and HEADER_SIZE, not headerless.", ["Headers", "HEADER"]),
        "read_config": ("It calls readConfig first.", ["readConfig"]),
        "всегда": ("«Всегда» запускай тесты.", ["Всегда"]),
        "cafe": ("Meet at the cafe\u0301—at noon.", ["cafe\u0301"]),
        "缓存 lock": ("请把缓存里的fileLock删掉", ["缓存", "Lock"]),
    }
    import_chat(user, "s", *(text for text, _ in cases.values()))
    for query, (text, words) in cases.items():
        result = search(user, query)[0]
        assert result["excerpt"] == " ".join(text.split())
        assert marked(result) == words
        assert sorted(result["words"]) == sorted(words)


def test_the_excerpt_of_a_long_message_is_where_most_words_are(user):
    user.repository()
    padding = "Nothing here is of interest. "
    text = f"Quokkas. {padding * 90}A flag. {padding * 12}The quokka flag is off. {padding * 90}"
    import_chat(user, "s", text)
    [result] = search(user, "quokka flag")
    assert marked(result) == ["quokka", "flag"]
    assert result["words"] == ["Quokkas", "quokka", "flag"]
    excerpt = result["excerpt"]
    assert excerpt[0] == excerpt[-1] == "…" and len(excerpt) <= 302
    assert text[result["offset"] :].startswith(excerpt.strip("…"))
