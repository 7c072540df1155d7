import shutil

from support.sessions import YEAR_AGO, Session, listed

REMOTE = "https://example.com/team/api.git"


def project_at(app, local, folder, compartment=""):
    app.projects.clear_cache()
    request = local().at(folder, compartment)
    found = app.projects.scope(request)
    project = app.projects.of(request)
    assert not found or set(found) == set(project.scope)
    return project


def test_worktrees_subfolders_and_clones_share(user, app, local):
    main = user.repository({"src/a.py": ""})
    user.git("worktree", "add", "-q", user.folder / "feature")
    user.git("clone", "-q", main, user.folder / "copy")
    user.git("clone", "-q", user.folder / "copy", user.folder / "second")
    places = [user.folder / name for name in ("second", "copy", "feature")] + [main, main / "src"]
    assert len({project_at(app, local, place).id for place in places}) == 1


def test_repositories_with_one_name_stay_apart(user, app, local):
    places = [user.repository(name=f"{owner}/api") for owner in "ab"]
    places += [user.repository(name=f"{o}/api", remote=f"git@example.com:{o}/api") for o in "cd"]
    for owner in "ef":  # and outside git
        places.append(user.folder / owner / "api")
        places[-1].mkdir(parents=True)
    assert len({project_at(app, local, place).id for place in places}) == 6


def test_a_renamed_checkout_keeps_its_history_from_the_next_one_in_its_place(user, app, local):
    first = project_at(app, local, user.repository(name="api"))
    renamed = user.cwd.rename(user.folder / "api-old")
    assert project_at(app, local, renamed).id == first.id
    assert project_at(app, local, user.repository(name="api")).id != first.id


def test_a_folder_gains_git_and_then_a_remote_that_another_clone_has(user, app, local):
    other = project_at(app, local, user.repository(name="other", remote=REMOTE))
    user.cwd = user.folder / "plain"
    user.cwd.mkdir()
    plain = project_at(app, local, user.cwd)
    user.git("init", "-q")
    assert project_at(app, local, user.cwd).id == plain.id != other.id
    user.git("remote", "add", "origin", "git@example.com:team/api.git")
    assert set(project_at(app, local, user.cwd).scope) == {plain.id, other.id}


def test_another_repository_is_cloned_into_the_same_folder(user, app, local):
    first = project_at(app, local, user.repository(remote=REMOTE))
    shutil.rmtree(user.cwd)
    assert project_at(app, local, user.cwd).id == first.id  # as for an old transcript
    assert project_at(app, local, user.repository(remote="https://example.com/b/c")).id != first.id


def test_two_projects_made_from_one_template(user, app, local):
    ids = []
    for name in ("shop", "blog"):
        before = project_at(app, local, user.repository(name=name, remote=REMOTE))
        user.git("remote", "set-url", "origin", f"https://example.com/me/{name}")
        assert project_at(app, local, user.cwd).id == before.id
        ids.append(before.id)
    assert ids[0] != ids[1]


def test_two_agents_in_one_folder(user, app, local):
    folder = user.repository(remote=REMOTE)
    assert len({project_at(app, local, folder, agent).id for agent in ("", "work", "home")}) == 3


def test_history_crosses_projects_only_when_asked(user):
    first = user.repository(name="first")
    Session(user, "old", hooks=False, start=YEAR_AGO).prompt("the pelican migration")
    user.repository(name="second")
    user.run("import")

    def found(*options):
        return [
            r["session"] for r in user.json("history", "search", "pelican", *options)["results"]
        ]

    assert (found(), listed(user)) == ([], [])
    assert "pelican" not in user.event("SessionStart", "new", source="startup")
    assert user.run("history", "forget", "old", check=False).returncode == 1
    assert found("--all-projects") == ["old"]

    user.run("project", "rename", "birds")
    user.run("project", "join", first)
    assert (found(), listed(user)) == (["old"], ["old"])
    assert [p["name"] for p in user.json("project", "list")["projects"]] == ["birds"]
    assert [row["project"] for row in user.json("history", "list")["sessions"]] == ["birds"]
