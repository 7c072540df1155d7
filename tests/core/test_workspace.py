import pytest

from foreword.core.workspace import locate, normalise_remote


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Team/api.git",
        "https://example.com/team/api",
        "https://name:hunter@2@example.com/team/api.git/",
        "ssh://git@example.com:22/team/api.git",
        "https://example.com/team/api.git?token=1",
    ],
)
def test_each_spelling_of_a_remote_is_the_same(url):
    assert normalise_remote(url) == "example.com/team/api"


def test_a_worktree_has_its_own_root_and_the_same_repository(user):
    root = user.repository({"src/a.py": ""}, remote="git@example.com:team/api.git")
    user.git("worktree", "add", "-q", "../other")
    main, other = locate(root / "src", user.home), locate(user.folder / "other/src", user.home)
    assert (main.root, other.root) == (root, user.folder / "other")
    assert main[1:3] == other[1:3] == (root / ".git", "example.com/team/api")


def test_a_remote_added_later_is_seen(user):
    root = user.repository()
    assert locate(root, user.home).remote is None
    user.git("remote", "add", "origin", "https://example.com/team/api")
    assert locate(root, user.home).remote == "example.com/team/api"


def test_a_dotfiles_repository_claims_no_folder_below_home(user):
    user.git("init", "-q")
    (user.home / "notes").mkdir()
    assert locate(user.home / "notes", user.home)[:2] == (user.home / "notes", None)
