"""Small source trees, and ways to ask what Foreword has indexed of them."""

import re


def function(name):
    return f"def {name}(order):\n    total = order.{name}_amount\n    return total\n"


def modules(count, word="ledger", folder="pkg"):
    """Enough of them make a build use worker processes."""
    return {f"{folder}/{word}_{n}.py": function(f"{word}_{n}") for n in range(count)}


def found(user, query, *paths, **options):
    results = user.json("search", "-k", "50", "--", query, *paths, **options)["results"]
    return sorted({result["file_path"] for result in results})


def target(user, **options):
    return user.json("status", **options)["code"]["targets"][0]


def skipped(user):
    examples = target(user)["skipped_examples"]
    return {path: reason for reason, paths in examples.items() for path in paths}


def named_in(context):
    return set(re.findall(r"^(?:###|-) (.+?):\d+-\d+", context, re.MULTILINE))
