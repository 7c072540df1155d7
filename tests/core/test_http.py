import pytest

from foreword.core.http import Backoff, NoAnswer, Transport

PROXY = "http://proxy.example:3128"


@pytest.mark.parametrize(
    ("url", "env", "proxy"),
    [
        ("https://a.example", {"HTTPS_PROXY": PROXY}, PROXY),
        ("https://a.example", {"https_proxy": "proxy.example:3128"}, PROXY),
        ("https://a.example:8443", {"HTTPS_PROXY": PROXY, "NO_PROXY": "b, .example"}, ""),
        ("https://a.example", {"HTTPS_PROXY": PROXY, "no_proxy": "*"}, ""),
        ("https://127.0.0.1:8443", {"HTTPS_PROXY": PROXY}, ""),
        ("http://a.example", {"HTTPS_PROXY": PROXY, "HTTP_PROXY": PROXY}, ""),
    ],
)
def test_a_proxy_carries_only_what_it_cannot_read(url, env, proxy):
    assert Transport.to(url, env).proxy == proxy


def test_missing_certificates_are_a_failure_that_sent_nothing(tmp_path):
    with pytest.raises(NoAnswer) as failure:
        Transport("", str(tmp_path / "missing.pem")).client()
    assert not failure.value.was_sent


def test_a_backoff_stays_at_its_longest_through_any_outage():
    backoff = Backoff(first=5, factor=2, longest=120)
    assert [backoff.seconds(failures) for failures in (0, 1, 5, 5000)] == [5, 10, 120, 120]
