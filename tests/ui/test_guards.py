from urllib.parse import urlsplit

import httpx2
import psutil
from support.processes import processes_of


def test_only_the_link_opens_the_page(user, url):
    user.run("remember", "Refunds are never sent on weekends")
    origin = f"http://{urlsplit(url).netloc}"
    listing = f"{url}api/memory.listing"
    with httpx2.Client(trust_env=False) as web:
        assert "weekends" in web.post(listing, json={}, headers={"Origin": origin}).text
        assert "default-src 'self'" in web.get(url).headers["Content-Security-Policy"]
        refused = [
            web.get(origin),
            web.post(f"{origin}/api/memory.listing", json={}),
            web.post(listing.replace(url, f"{url[:-2]}/"), json={}),
            web.post(listing, json={}, headers={"Host": "rebound.example"}),
            web.post(listing, json={}, headers={"Origin": "http://other.example"}),
            web.post(listing, json={}, headers={"Origin": "null"}),
        ]
        assert [response.status_code for response in refused] == [403] * len(refused)

        assert web.post(f"{url}api/doctor.repair", json={}).status_code == 404
        assert web.post(listing, content=b" " * 1_000_001).status_code == 413
        for body in (b"{", b"[]", b'{"limit": "x"}', b'{"nonsense": 1}', b"[" * 100_000):
            assert web.post(listing, content=body).status_code == 400
        assert "bad argument" in web.post(f"{url}api/memory.get", json={}).text

    sockets = [s for process in processes_of(user) for s in process.net_connections("inet")]
    assert [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
