import os
import signal

import psutil
import pytest
from support.trees import found, function
from support.user import wait_for
from tree_sitter import Parser

from foreword.code.syntax import grammars, skeleton, walk
from foreword.code.syntax.process import ParserProcess, Source
from foreword.code.syntax.spans import Sort

SAMPLES = {
    "c": "static int\nopen(int a,\n     int b)\n{\n  gone();\n#if X\nout:\n#endif\n}\nint x = 1;\n",
    "java": "record Box(int a) {\n  void open() throws E {\n    gone();\n\n  }\n}\n",
    "rust": "impl<F: Fn()> Box<F> {\n  /// gone\n  pub(crate) fn new(\n    a: F,\n  ) -> Self\n"
    "  where\n    F: Send,\n  {\n    gone()\n  }\n}\n",
    "go": "func a() {\n\ts := `\n\tx\n}\n`\n}\nfunc b() {\n\tgone()\n}\n",
    "ruby": "class Box\n  # gone\n  def open(a)\n    gone\n  rescue E\n    gone\n  end\nend\n",
    "python": 'def a():\n  s = """\nb = 1\n"""\n@c\ndef d(\n  e,\n):\n  gone()\n\n  gone()\n\n',
    "javascript": "if (a) {\n  function b() {\n    gone();\n  }\n}\n"
    "run(() => {\n  class C {\n  }\n});\nrun(function () {\n  class D {\n  }\n});\n",
    "kotlin": "fun a() = 1\nclass B(val c: Int) {\n  fun d() {\n    gone()\n  }\n}\n",
}


def spans(source, language):
    return walk.spans(Parser(grammars.load(language)).parse(source).root_node, source, language)


def peak_bytes(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))


@pytest.mark.parametrize("language", SAMPLES)
def test_a_skeleton_has_no_bodies_and_the_same_definitions(language):
    source = SAMPLES[language].encode()
    short = skeleton.of(source, language)
    assert b"gone" not in short
    assert spans(short, language) == spans(source, language) != []


@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="reads the peak from /proc")
def test_a_file_that_overwhelms_the_parser_is_found_by_its_lines(user):
    user.repository({"refund.py": function("refund")})
    user.run("index")
    before = peak_bytes(user.daemon())

    user.write({"a.ts": "a<b<c<d<a<b<c<d<a<b<c<d<\n" * 75_000 + "// zebra\n"})
    user.write({"charge.ts": "export const charge = () => {\n  return 1;\n};\n"})

    assert found(user, "zebra") == ["a.ts"]
    assert user.json("search", "charge")["results"][0]["symbol"] == "charge"
    assert peak_bytes(user.daemon()) - before < 200_000_000


def test_the_parser_comes_back_after_a_limit_and_after_a_rest():
    good, expected = Source("python", b"def a():\n  pass\n"), [(b"a", Sort.FUNCTION, 1, 2)]
    bad, other = Source("typescript", b"a<b<c<d<\n" * 220_000), Source("python", b"b = 1\n")
    parser = ParserProcess()
    others = set(psutil.Process().children())
    try:
        parser.parse_ahead([good, bad, good])
        assert [parser.spans(source) for source in (good, bad, good)] == [expected, None, expected]
        parser.parse_ahead([other, good])
        assert parser.spans(good) == expected

        [child] = set(psutil.Process().children()) - others
        child.send_signal(signal.SIGALRM)
        wait_for(lambda: child.status() == psutil.STATUS_ZOMBIE)
        parser.parse_ahead([good])
        assert parser.spans(good) == expected
    finally:
        parser.close()
