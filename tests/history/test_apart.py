"""Repositories that must not share history, and splitting those that do."""

import shutil

import pytest
from sqlalchemy import update
from support.chats import days_ago, filler, import_chat, texts
from support.sessions import listed

from foreword.history import projects, recognition
from foreword.history.checkouts import Checkouts
from foreword.storage.tables import history as tables

TEMPLATE = "https://example.com/team/starter.git"


@pytest.fixture
def scope_of(user, app, local):
    """What a folder may read once it has been prompted, with the daemon's cache left in place."""

    def scope_of(folder):
        user.cwd = folder
        before = set(app.projects.scope(local()))
        after = set(app.projects.of(local()).scope)
        assert before in (set(), after)
        return after

    return scope_of


def set_origin(user, folder, name):
    user.git("-C", folder, "remote", "set-url", "origin", f"https://example.com/me/{name}")


@pytest.mark.parametrize("is_copy", [False, True])
def test_two_checkouts_of_a_template_get_their_own_remotes(user, scope_of, is_copy):
    shop = user.repository(name="shop", remote=TEMPLATE)
    blog = user.folder / "blog"
    shutil.copytree(shop, blog) if is_copy else user.repository(name="blog", remote=TEMPLATE)
    shared = scope_of(shop)
    assert scope_of(blog) == shared
    set_origin(user, blog, "blog")
    assert not scope_of(blog) & shared
    assert scope_of(shop) == shared
    set_origin(user, shop, "shop")
    assert not scope_of(shop) & (shared | scope_of(blog))


@pytest.mark.parametrize("change", [("set-url", "origin", "x:me/shop"), ("remove", "origin")])
def test_a_template_is_cloned_again_before_the_first_clone_is_next_seen(user, scope_of, change):
    shop = user.repository(name="shop", remote=TEMPLATE)
    first = scope_of(shop)
    user.git("remote", *change)
    blog = user.repository(name="blog", remote=TEMPLATE)
    assert not scope_of(blog) & first
    assert scope_of(shop) == first


@pytest.mark.parametrize("at_once", [False, True])
def test_all_clones_follow_a_renamed_repository(user, scope_of, at_once):
    clones = [user.repository(name=name, remote=TEMPLATE) for name in "ab"]
    (old,) = scope_of(clones[0]) | scope_of(clones[1])
    for clone in clones:
        set_origin(user, clone, "renamed")
        if not at_once:
            scope_of(clone)
    assert all(old in scope_of(clone) for clone in clones)


@pytest.mark.parametrize("name", ["template", "starter"])
def test_a_remote_that_is_not_the_repositorys_own_joins_nothing(user, scope_of, name):
    found = []
    for folder in "ab":
        root = user.repository(name=folder)
        user.git("remote", "add", name, TEMPLATE)
        found.append(scope_of(root))
        user.git("remote", "add", "github", f"https://example.com/me/{folder}")
        assert scope_of(root) == found[-1]
    assert found[0] != found[1]


def test_ports_tell_remotes_apart_and_older_projects_keep_their_clones(user, scope_of):
    urls = ["ssh://git@example.com:2222/a/b", "ssh://git@example.com:2223/a/b"]
    one, two = (user.repository(name=url[-8:-4], remote=url) for url in urls)
    assert scope_of(one) != scope_of(two)

    clones = [user.repository(name=name, remote="https://example.com/c/d") for name in "xy"]
    shared = scope_of(clones[0]) | scope_of(clones[1])
    user.git("remote", "set-url", "origin", "ssh://git@example.com:2222/c/d")
    assert scope_of(clones[1]) == scope_of(clones[0]) == shared


def test_a_new_repository_at_a_deleted_ones_path_but_not_a_restored_one(user, scope_of):
    root = user.repository()
    first = scope_of(root)
    shutil.copytree(root, user.folder / "backup")
    shutil.rmtree(root)
    (user.folder / "backup").rename(root)
    assert scope_of(root) == first
    shutil.rmtree(root)
    assert not scope_of(user.repository()) & first


def test_a_deleted_worktree_keeps_its_project_and_settings(user, app, local, scope_of):
    main = user.repository(name="clients/acme/api", remote=TEMPLATE)
    user.configure(projects={str(user.folder / "clients"): {"recording": False}})
    user.git("worktree", "add", "-q", unpruned := user.folder / "unpruned")
    shutil.rmtree(unpruned)
    user.cwd = user.home
    known = Checkouts(app.database, local())
    gone = [
        known.request_at(user.folder / "gone", remote_url="git@example.com:team/starter"),
        known.request_at(unpruned / "src"),
    ]
    assert main in known.folders
    assert [request.settings.recording for request in gone] == [False, False]
    assert {app.projects.of(request).id for request in gone} == scope_of(main)
    assert known.request_at(user.folder / "gone", remote_url="x:other/repo").settings.recording


def rules(user):
    return [memory["text"] for memory in user.json("memory", "list")["results"]]


@pytest.mark.parametrize("merged_by", ["join", "join from there", "one remote", "an old release"])
def test_a_split_takes_the_checkouts_sessions_and_memories(user, app, local, merged_by):
    def work_in(folder, bird, count=0):
        user.cwd = folder
        import_chat(user, bird, f"Remember: never deploy the {bird} on a Friday.", *filler(count))
        user.settle()

    shop = user.repository(name="shop", remote=TEMPLATE)
    is_clone = merged_by == "one remote"
    blog = user.repository(name="blog", remote=TEMPLATE if is_clone else "x:me/blog")
    if merged_by == "an old release":
        id = app.projects.of(local()).id
        user.cwd = shop
        with app.database.write() as connection:
            recognition.assign(connection, projects.identify(local()).aliases, id)
            connection.execute(update(tables.projects).values(folder=str(shop)))
    elif not is_clone:
        here, other = (blog, shop) if merged_by == "join" else (shop, blog)
        user.run("project", "join", other, cwd=here)
    work_in(shop, "stork", 400)
    work_in(blog, "heron")
    assert len(texts(user, "Friday")) == 2
    assert user.run("project", "split", "m-none", check=False).returncode == 1

    assert "with 1 session" in user.run("project", "split").stdout
    for user.cwd, own, other in [(blog, "heron", "stork"), (shop, "stork", "heron")]:
        assert listed(user) == [own]
        assert [own in text for text in texts(user, "Friday") + rules(user)] == [True, True]
        found = user.run("memory", "search", "deploy on a Friday").stdout
        assert own in found
        assert other not in found
    assert "already" in user.run("project", "split", cwd=blog, check=False).stderr


def test_memories_saved_by_hand_move_when_named(user):
    shop, blog = (user.repository(name=name, remote=TEMPLATE) for name in ("shop", "blog"))
    user.run("remember", "Posts are written in Markdown.", cwd=shop)
    (memory,) = user.json("memory", "list")["results"]
    assert memory["id"] in user.run("project", "split").stdout
    assert rules(user) == []
    user.run("project", "split", memory["id"])
    assert rules(user) == [memory["text"]]
    user.cwd = shop
    assert rules(user) == []
    user.run("project", "join", blog)
    assert rules(user) == [memory["text"]]


def test_a_rule_that_was_said_in_both_checkouts_stays_in_both(user):
    rule = "Remember: never deploy the site on a Friday."
    folders = [user.repository(name=name, remote=TEMPLATE) for name in ("shop", "blog")]
    for day, folder in enumerate(folders):
        user.cwd = folder
        import_chat(user, folder.name, rule, start=days_ago(9 - day))
        user.settle()
    (shared,) = rules(user)
    user.run("project", "split")
    assert rules(user) == [shared]
    user.run("history", "forget", "blog")
    assert rules(user) == []
    user.cwd = folders[0]
    assert rules(user) == [shared]
