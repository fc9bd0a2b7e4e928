"""The Memories screen in a real browser, checked against the files' bytes."""

import re

import pytest
from playwright.sync_api import expect

from gemmamem import Workspace
from tests.rigs.person import is_told, press, row, sees, selects, undoes
from tests.support import HEADING, TOKEN, files_below, new_section, read, section, texts, write

TEA, PORT = "Likes tea <!-- 2026-01-01 10:00 #food -->", "The staging server listens on port 8080"
OWN, TEAM = (
    "# Mine\r\n\r\n" + section(TEA, PORT).replace("\n", "\r\n"),
    section("Deploys on Fridays"),
)


@pytest.fixture
def files(global_file, repo):
    write(global_file, OWN)
    write(repo / "GEMINI.md", TEAM)
    return lambda: (read(global_file), read(repo / "GEMINI.md"))


def test_a_first_fact_is_added_with_labels_and_errors_keep_the_input(page, visit, repo):
    visit()
    expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
    form, text = page.locator("#add"), page.get_by_label("New memory")
    text.fill(f"The key is {TOKEN}")
    text.press("Enter")
    expect(text).to_have_accessible_description(re.compile("token", re.I))
    expect(form.get_by_label("It is no secret")).to_be_visible()
    text.fill("Run `make` first")
    form.get_by_role("combobox", name="For").select_option("project")
    press(form, "Labels")
    form.get_by_label("Category").fill("build")
    form.get_by_label("Expires").fill("soon")
    press(form, "Add")
    expect(form.locator("[name=expires] + .error")).to_contain_text("'soon' is not understood")
    expect(text).to_have_value("Run `make` first")
    form.get_by_label("Expires").fill("2099-01-01")
    press(form, "Add")
    expect(row(page, "Run make first")).to_contain_text(
        re.compile("2099-01-01.*today.*by you", re.S)
    )
    saved = HEADING + r"\n- Run `make` first <!-- [-\d :]+ #build until:2099-01-01 -->\n"
    assert re.fullmatch(saved, read(repo / "GEMINI.md"))
    undoes(page)
    assert not (repo / "GEMINI.md").exists()


def test_a_similar_memory_is_offered_and_replaced(page, visit, files):
    visit()
    page.get_by_label("New memory").fill("The staging server listens on port 9090")
    press(page.locator("#add .alike", has_text=PORT), "Replace")
    is_told(page, "Replaced")
    assert "port 9090" in files()[0] and "8080" not in files()[0]
    undoes(page)
    assert files() == (OWN, TEAM)
    page.route("**/similar?*", lambda route: route.abort())  # As for one who types and enters fast.
    page.get_by_label("New memory").fill("The staging server listens on port 7070")
    page.keyboard.press("Enter")
    press(page.locator("#notice"), "Replace")
    is_told(page, "Replaced")
    assert files()[0].count("port 7070") == 1 and "8080" not in files()[0]


def test_search_ranks_as_recall_does_and_filters_narrow(page, visit, files, space):
    space.add("Tea on Fridays", on_demand=True)
    space.add_many([f"Note {n}" for n in range(55)], scope="private")
    visit()
    expect(page.locator(".memory")).to_have_count(50)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".memory")).to_have_count(8)
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("stagi")
    sees(page, PORT)
    page.get_by_role("searchbox").fill("tea fridays")
    ranked = texts(space.recall("tea fridays"))
    assert len(ranked) == 3
    sees(page, *ranked)
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Scope").select_option("global")
    sees(page, PORT, "Likes tea")
    page.get_by_label("Filter by category").select_option("food")
    sees(page, "Likes tea")
    page.get_by_label("Source").select_option("automatic")
    page.get_by_role("link", name="clear the search").click()
    page.wait_for_url(re.compile(r"at=\w+$"))
    page.get_by_label("Archived").check()
    sees(page, "Tea on Fridays")


def test_editing_pinning_and_undoing_work_by_keyboard(page, visit, files):
    visit()
    row(page, "Likes tea").get_by_label("Edit").press("Enter")
    expect(page.get_by_label("Text")).to_be_focused()
    page.keyboard.type(" & cake")
    page.keyboard.press("Enter")
    expect(row(page, "& cake").get_by_label("Edit")).to_be_focused()
    edited = OWN.replace("Likes tea", "Likes tea & cake")
    assert files() == (edited, TEAM)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(row(page, "& cake")).to_contain_text("Pinned")
    assert files()[0] == edited.replace("#food", "#food pinned")
    page.keyboard.press("u")
    is_told(page, "Undone")
    assert files() == (edited, TEAM)


def test_many_are_moved_archived_restored_and_removed_each_with_an_undo(page, visit, files, space):
    visit()
    everything = (PORT, "Likes tea", "Deploys on Fridays")
    bar = selects(page, PORT, "Likes tea")
    bar.get_by_label("Move to").select_option("project")
    press(bar, "Move")
    sees(page, PORT, "Likes tea", "Deploys on Fridays")
    is_told(page, "Moved 2")
    assert files()[1] == section("Deploys on Fridays", TEA, PORT)
    undoes(page)
    expect(page.locator(".group")).to_have_count(2)
    for action in ("Remove", "Archive"):
        press(selects(page, "Likes tea", "Fridays"), action)
        sees(page, PORT)
        assert files() == (OWN.replace(f"- {TEA}\r\n", ""), HEADING)
        undoes(page)
        sees(page, *everything)
        assert files() == (OWN, TEAM)
    press(row(page, "Fridays"), "Archive")
    sees(page, PORT, "Likes tea")
    page.get_by_label("Archived").check()
    sees(page, "Deploys on Fridays")
    press(row(page, "Fridays"), "Restore")
    is_told(page, "Restored 1")
    assert files() == (OWN, new_section("Deploys on Fridays"))


def test_one_of_two_copies_is_removed_and_deleting_asks_first(page, visit, global_file, home):
    write(global_file, section("Twice", "Private matter", "Twice"))
    visit()
    press(row(page, "Twice").first, "Remove")
    sees(page, "Private matter", "Twice")
    assert read(global_file) == section("Twice", "Private matter")
    press(selects(page, "Private matter"), "Delete")
    press(page.get_by_role("dialog"), "Cancel")
    assert "Private matter" in read(global_file)
    press(page.locator("#selection"), "Delete")
    press(page.get_by_role("dialog"), "Delete")
    is_told(page, "Deleted 1")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert read(global_file) == section("Twice")
    assert not any(b"Private matter" in data for data in files_below(home).values())


def test_others_changes_appear_and_typed_text_outlives_them(page, visit, files, global_file):
    visit()
    selects(page, "Fridays")
    press(row(page, "Likes tea"), "Edit")
    page.get_by_label("Text").fill("Likes green")
    Workspace(actor="agent:codex").add("Saved meanwhile")
    expect(row(page, "Saved meanwhile")).to_contain_text("by codex")
    write(global_file, "# Nothing left\n")
    expect(row(page, "Saved meanwhile")).to_have_count(0)
    page.keyboard.type(" tea")
    page.keyboard.press("Enter")
    expect(page.locator(".editor .error")).to_contain_text("changed or removed")
    expect(page.get_by_label("Text")).to_have_value("Likes green tea")
    expect(row(page, "Fridays").get_by_label("Select")).to_be_checked()
    assert files()[0] == "# Nothing left\n"
    press(page, "Save as a new memory")
    sees(page, "Likes green tea", "Deploys on Fridays")
    assert "- Likes green tea <!--" in files()[0]


def test_without_history_only_delete_takes_a_memory_out(page, visit, files, home):
    write(home / ".gemini/gemmamem.toml", "history_days = 0")
    visit()
    expect(page.get_by_role("button", name="Remove")).to_have_count(0)
    press(row(page, "Fridays"), "Delete")
    press(page.get_by_role("dialog"), "Delete")
    is_told(page, "Deleted 1")
    assert files() == (OWN, HEADING)


def test_a_held_key_or_an_input_methods_enter_sends_nothing(page, visit, files):
    visit()
    press(row(page, "Fridays"), "Remove")
    sees(page, PORT, "Likes tea")
    page.evaluate("window.sent = 0; addEventListener('submit', () => sent++)")
    text = page.get_by_label("New memory")
    text.fill("金曜日に")
    text.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    page.locator("main").dispatch_event("keydown", {"key": "u", "repeat": True})
    assert page.evaluate("sent") == 0
    page.locator("main").dispatch_event("keydown", {"key": "u"})
    is_told(page, "Undone")
    assert files() == (OWN, TEAM)
