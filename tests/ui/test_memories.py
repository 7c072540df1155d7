"""The page's memories view."""

import json
import uuid
from contextlib import closing

import pytest
from playwright.sync_api import expect
from support.chats import MARCH_1, import_chat
from support.model_api import ModelApi
from support.page import HOSTILE, serving_page

pytestmark = pytest.mark.browser

TABS, SPACES, PUSH = "Indent with tabs.", "Indent with spaces.", "Never push to main."


def remember(user, *arguments):
    return user.json("remember", *arguments)["results"][0]["id"]


def stored(user, *options):
    return {memory["text"]: memory for memory in user.json("memory", "list", *options)["results"]}


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def box(page):
    return page.get_by_label("The memory's text")


def rows(page):
    return page.locator(".row .title")


def test_a_rule_is_added_edited_pinned_and_forgotten(user, page, url):
    page.goto(f"{url}#memories")
    page.get_by_role("link", name="Write your first rule").click()
    place = button(page, "Save the rule").bounding_box()
    button(page, "Save the rule").click()
    expect(page.locator("#error")).to_contain_text("cannot be empty")
    assert button(page, "Save the rule").bounding_box() == place
    page.get_by_label("The new rule").fill(HOSTILE)
    page.get_by_label("Where it holds").select_option("For all my projects")
    button(page, "Save the rule").click()
    expect(rows(page)).to_have_text([HOSTILE])
    box(page).fill(TABS)
    button(page, "Save").click()
    expect(rows(page)).to_have_text([TABS])
    button(page, "Pin").click()
    history = [f'Saved: "{HOSTILE}"', f'Edited: "{TABS}"', "Pinned"]
    expect(page.locator(".timeline .text")).to_have_text(history)
    assert [stored(user)[TABS][key] for key in ("standing", "scope")] == ["rule", "global"]
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Forget").click()
    expect(page.get_by_text("The memory is forgotten")).to_be_visible()
    assert stored(user, "--all") == {}


def test_buttons_stay_put_and_a_double_click_acts_once(user, page, url):
    [note] = user.json("remember", TABS, env={"GEMINI_CLI": "1"})["results"]
    page.goto(f"{url}#memories/{note['id']}")
    buttons = page.locator(".buttons button")
    expect(buttons).to_have_count(5)
    before = [one.bounding_box() for one in buttons.all()]
    button(page, "Approve").dblclick(delay=150)
    expect(page.get_by_text("You have approved it")).to_be_visible()
    button(page, "Pin").dblclick(delay=150)
    expect(button(page, "Unpin")).to_be_visible()
    assert [one.bounding_box() for one in buttons.all()] == before
    assert [stored(user)[TABS][key] for key in ("review_status", "pinned")] == ["approved", True]


def test_typed_text_is_kept_until_it_is_saved_or_discarded(user, page, url):
    remember(user, PUSH)
    page.goto(f"{url}#memories/{remember(user, TABS)}")
    box(page).fill(SPACES)
    for name, result in [("Pin", "not pinned"), ("Approve", "You have approved it")]:
        button(page, name).click()
        expect(page.locator(".standing")).to_contain_text(result)
        expect(box(page)).to_have_value(SPACES)
    page.locator(".row", has_text=PUSH).click()
    expect(box(page)).to_have_value(PUSH)
    page.go_back()
    expect(box(page)).to_have_value(SPACES)
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    warning.value.dismiss()
    expect(box(page)).to_have_value(SPACES)
    button(page, "Discard my text").click()
    expect(box(page)).to_have_value(TABS)
    assert set(stored(user)) == {TABS, PUSH}


def test_saving_over_a_newer_edit_warns_and_loses_neither_text(user, page, url):
    id = remember(user, TABS)
    page.goto(f"{url}#memories/{id}")
    box(page).fill(SPACES)
    user.run("memory", "edit", id, "Indent as you like.")
    with page.expect_response("**/memory.edit") as answer:
        button(page, "Save").click()
    assert answer.value.status == 400
    expect(page.locator(".warning")).to_contain_text("Indent as you like.")
    expect(box(page)).to_have_value(SPACES)
    assert set(stored(user)) == {"Indent as you like."}
    button(page, "Overwrite it with my text").click()
    expect(rows(page)).to_have_text([SPACES])
    expect(page.locator(".warning")).to_have_count(0)


def test_the_unreviewed_filter_shows_what_was_neither_approved_nor_rejected(user, page, url):
    user.prompt(PUSH)
    user.run("memory", "approve", remember(user, TABS))
    user.run("memory", "reject", remember(user, SPACES))
    page.goto(f"{url}#memories")
    expect(rows(page)).to_have_count(2)
    page.get_by_label("Which memories").select_option("Unreviewed")
    expect(rows(page)).to_have_text([PUSH])


@pytest.mark.parametrize(
    ("choice", "current"), [("Restore in its place", [TABS]), ("Keep both", [SPACES, TABS])]
)
def test_a_replaced_rule_that_was_once_approved_is_restored(user, page, url, choice, current):
    tabs = remember(user, TABS)
    user.run("memory", "approve", tabs)
    remember(user, "--replaces", tabs, SPACES)
    page.goto(f"{url}#memories/{tabs}")
    expect(page.locator(".detail .card")).to_contain_text(SPACES)
    button(page, choice).click()
    expect(rows(page)).to_have_text(current)


def test_a_new_rule_can_replace_a_similar_one(user, page, url):
    remember(user, "Images are stored in S3")
    page.goto(f"{url}#memories/new")
    page.get_by_label("The new rule").fill("Images are stored on disk")
    button(page, "Save the rule").click()
    button(page, "Replace it with the new rule").click()
    expect(rows(page)).to_have_text(["Images are stored on disk"])


def test_the_search_is_the_commands(user, page, url):
    russian = "Всегда пиши тесты."
    id, _ = remember(user, PUSH), remember(user, russian)
    page.goto(f"{url}#memories")
    for query, text in [("push main", PUSH), ("всегда", russian), (id, PUSH)]:
        page.get_by_label("Find a memory").fill(query)
        expect(rows(page)).to_have_text([text])
    page.get_by_label("Find a memory").fill("xqzzvk")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_acting_on_row_271_keeps_the_place(user, page, url):
    lines = [{"type": "foreword-export", "version": 1}]
    for number in range(1, 321):
        record = {"type": "memory", "uuid": str(uuid.uuid4()), "text": f"Fact {number}."}
        record |= dict.fromkeys(("created_at", "said_at", "updated_at"), MARCH_1 - number)
        lines.append({"type": "memory", "project": None, "record": record | {"origin": "agent"}})
    export = user.folder / "export.jsonl"
    export.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    user.run("import", export)
    page.goto(f"{url}#memories")
    for shown in range(50, 300, 50):
        expect(page.get_by_text(f"{shown} of 320 memories")).to_be_visible()
        button(page, "Show more").click()
    row = page.locator(".row", has_text="Fact 271.")
    row.click()
    button(page, "Pin").click()
    expect(row).to_contain_text("pinned")
    expect(row).to_be_in_viewport()
    expect(rows(page)).to_have_count(300)
    page.get_by_label("Find a memory").fill("fact")
    expect(page.locator(".more")).to_contain_text("The best 50 matches")
    button(page, "Show more").click()
    expect(page.locator(".more")).to_contain_text("The best 100 matches")


def test_a_link_to_a_forgotten_memory_leads_on(user, page, url):
    remember(user, PUSH)
    user.run("memory", "forget", id := remember(user, TABS))
    page.goto(f"{url}#memories/{id}")
    expect(page.locator(".detail")).to_contain_text("may have been forgotten")
    page.locator(".detail").get_by_role("link", name="Back to the list").click()
    expect(page.locator(".detail")).to_contain_text(PUSH)


def test_a_source_opens_at_its_marked_words(user, page, url):
    steps = "\n\n".join(f"Step {number} of the migration went through." for number in range(150))
    import_chat(user, "long", f"{steps}\n\n{PUSH}", "Noted.")
    user.settle()
    page.goto(f"{url}#memories/{stored(user)[PUSH]['id']}")
    expect(page.locator(".said mark", has_text="push")).to_be_in_viewport()
    page.get_by_role("link", name="Open the session there").click()
    expect(page.locator("article mark", has_text="push")).to_be_in_viewport()


def test_the_rules_that_open_a_session_and_those_that_do_not_fit(user, page, url):
    user.configure(ruleBytes=160)
    tabs, _ = remember(user, TABS), remember(user, PUSH)
    page.goto(f"{url}#memories")
    expect(page.locator(".given a")).to_have_text([PUSH])
    expect(page.locator(".unfit a")).to_have_text([TABS])
    user.run("memory", "pin", tabs)
    expect(page.locator(".given a")).to_have_text([TABS])


def test_what_learn_found_is_reviewed_with_its_conflicts(user, page, url):
    remember(user, "Deploy with Docker.")
    import_chat(user, "a", "Fix the build. systemd runs it, not docker", "", "pytest here!")
    with closing(ModelApi()) as api:
        user.configure(llm={"provider": "anthropic", "model": "small", "url": api.url})
        api.rules = [
            {"text": "Deploy with systemd.", "replaces": "r1", "messages": [1]},
            {"text": "Test with pytest.", "messages": [2]},
        ]
        user.run("learn", "--yes")
    assert "A model found 2 rules" in user.run("memory", "review").stdout
    page.goto(f"{url}#memories")
    page.get_by_role("link", name="To review").click()
    expect(page.locator(".said > .text")).to_have_text(
        ["pytest here!", "systemd runs it, not docker"]
    )
    button(page, "Use this instead").click()
    expect(page.locator(".detail .card")).to_have_count(1)
    button(page, "Reject").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert set(stored(user)) == {"Deploy with systemd."}


def test_a_slow_double_click_reviews_one_rule_and_the_keyboard_goes_on(user, page, url):
    tools = ["mypy", "ruff", "nose"]
    import_chat(user, "a", *(text for tool in tools for text in (f"{tool} here!", "")))
    with closing(ModelApi()) as api:
        user.configure(llm={"provider": "anthropic", "model": "small", "url": api.url})
        api.rules = [{"text": f"Use {t}.", "messages": [n]} for n, t in enumerate(tools, 1)]
        user.run("learn", "--yes")
    page.clock.set_fixed_time(MARCH_1)
    page.goto(f"{url}#memories/review")
    cards = page.locator(".detail .card")
    button(cards.first, "Reject").click()
    expect(cards).to_have_count(2)
    page.clock.set_fixed_time(MARCH_1 + 0.8)
    button(cards.first, "Reject").click()
    button(cards.last, "Approve").press("Enter")
    expect(cards).to_have_count(1)
    expect(page.locator(".detail")).to_be_focused()
    assert len(stored(user)) == 2
    page.clock.set_fixed_time(MARCH_1 + 5)
    button(cards, "Reject").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def test_a_later_remark_is_reviewed(user, page, url):
    remember(user, "Always use monkeypatch in tests, never mock.patch.")
    user.prompt(remark := "scratch the monkeypatch rule, mock.patch is fine")
    user.settle()
    page.goto(f"{url}#memories/review")
    page.get_by_role("link", name="Open the session there").click()
    expect(page.locator("article").first).to_contain_text(remark)
    page.go_back()
    button(page, "It still holds").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def test_a_page_that_an_agent_started_makes_no_rule(user, page, monkeypatch):
    monkeypatch.setitem(user.env, "GEMINI_CLI", "1")
    with serving_page(user) as url:
        tab = page.context.browser.new_page()
        tab.goto(f"{url}#memories/new")
        tab.get_by_label("The new rule").fill(TABS)
        button(tab, "Save the rule").click()
        button(tab, "Approve").click()
        expect(tab.locator("#error")).to_contain_text("only the user", ignore_case=True)
    assert stored(user)[TABS]["standing"] == "note"


def test_nothing_runs_off_a_phones_screen(user, page, url):
    long = f"Never edit {'generated/' * 30}"
    old = remember(user, long)
    new = remember(user, "--replaces", old, f"{long} by hand")
    user.run("memory", "edit", new, f"{long} at night", env={"GEMINI_CLI": "1"})
    page.set_viewport_size({"width": 320, "height": 640})
    views = {"": ".row", old: ".card", "review": ".card", "opening": ".card", "new": ".editor"}
    for item, content in views.items():
        page.goto(f"{url}#memories/{item}")
        page.reload()
        expect(page.locator(content).first).to_be_visible()
        edges = "nodes => nodes.map(node => node.getBoundingClientRect().right)"
        assert max(page.locator("main *").evaluate_all(edges)) <= 320, item
