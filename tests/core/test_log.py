import json

from foreword.core import log
from foreword.core.log import Log, describe


def test_the_log_is_rotated(tmp_path):
    journal = Log(tmp_path)
    for _ in range(100):
        journal.write("filler", data="x" * 100_000)
    sizes = [path.stat().st_size for path in journal.path.parent.iterdir()]
    assert len(sizes) == 3
    assert max(sizes) <= log.MAX_LOG_BYTES


def test_a_fault_is_seen_by_other_processes_until_the_area_succeeds(tmp_path):
    with Log(tmp_path).guard("disk"):
        raise OSError("no room\nsecond line")
    assert [(f.area, f.cause) for f in Log(tmp_path).faults()] == [("disk", "OSError: no room")]
    with Log(tmp_path).guard("disk"):
        pass
    assert Log(tmp_path).faults() == []


def test_a_secret_in_an_error_is_not_logged(tmp_path):
    journal = Log(tmp_path)
    journal.fault("clone", ValueError("https://name:" + "k3VqT8zzLw" + "@example.com/a failed"))
    message = json.loads(journal.path.read_text())["error"]["message"]
    assert "example.com" in message
    assert "k3VqT8zzLw" not in message + journal.faults()[0].cause


def test_a_fault_that_cannot_be_written_is_still_known(tmp_path):
    (tmp_path / "file").touch()
    journal = Log(tmp_path / "file")
    journal.fault("recording", "the disk is full")
    assert journal.faults()[0].cause == "the disk is full"


def test_a_full_disk_is_named_whichever_library_meets_it():
    dump = 'IoError { err: Os { code: 28, message: "No space left on device" } }'
    assert describe(ValueError(dump)) == "the disk is full; free some space"
    assert describe(ValueError("odd\nsecond line")) == "ValueError: odd"
