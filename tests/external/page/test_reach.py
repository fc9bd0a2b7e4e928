"""Everything can be reached, Context tells the truth, and a server's user reads plain words."""

import json
import re

from playwright.sync_api import expect

from gemmamem import Workspace
from tests.rigs.page import link_for
from tests.rigs.person import confirms, is_told, press, row, sees, selects
from tests.rigs.servers import Server
from tests.support import HEADING, TOKEN, files_below, read, section, texts, write

TEA, BOAT = "Likes tea", "Owns a boat"


def test_history_is_searched_opened_and_erased_from(page, visit, space, home):
    space.add_many([f"Note {n}" for n in range(12)])
    space.remove(space.add("A private matter").memory.id)
    visit("History")
    press(page, "and 4 more")
    expect(page.locator("#c-1 .line")).to_have_count(12)
    page.get_by_role("searchbox").fill("PRIV")
    expect(page.locator(".change")).to_have_count(2)
    press(page, "Delete for good")
    expect(page.locator("#question li")).to_have_text("A private matter")
    confirms(page, "Delete")
    is_told(page, "Deleted 1 memory for good")
    expect(page.get_by_text("No change matches")).to_be_visible()
    assert not any(b"private matter" in data for data in files_below(home).values())


def test_an_old_memory_is_picked_by_hand_for_replacing(page, visit, global_file, repo):
    write(global_file, section(TEA))
    write(repo / "GEMINI.md", section("Deploys on Fridays", BOAT))
    visit()
    page.get_by_label("New memory").fill("Ships at the start of the week")
    press(selects(page, "Fridays"), "Replace…")
    form = page.locator("#add")
    expect(form.locator(".alike")).to_contain_text("Deploys on Fridays")
    expect(form.locator("[name=place]")).to_have_value("project")
    press(form, "Replace")
    is_told(page, "Replaced 1 memory in GEMINI.md.")
    expect(form.locator("[name=place]")).to_have_value("global")
    stored = re.sub(" <!--.*-->", "", read(repo / "GEMINI.md"))
    assert (stored, read(global_file)) == (
        section("Ships at the start of the week", BOAT),
        section(TEA),
    )


def test_the_selections_actions_are_one_tab_and_one_enter_away(page, visit, global_file):
    write(global_file, section(*(f"Note {n}" for n in range(40))))
    visit()
    bar = selects(page, "Note 39")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(bar).to_be_focused()


def test_the_import_button_is_in_view_and_a_place_can_be_cleared(page, visit, space, global_file):
    write(global_file, f"# Mine\n\n{HEADING}")
    visit("Transfer")
    notes = "".join(f"- Note {n}\n" for n in range(120)).encode()
    file = {"name": "a.md", "mimeType": "text/plain", "buffer": notes}
    page.get_by_label("File", exact=True).set_input_files(file)
    expect(page.get_by_role("button", name="Import 120 memories")).to_be_in_viewport()
    press(page, "and 100 more")
    expect(page.locator(".line")).to_have_count(120)
    press(page, "Import 120 memories")
    is_told(page, "Imported 120 memories to ~/.gemini/GEMINI.md.")
    page.locator("[action=clear] select").select_option("global")
    press(page, "Clear")
    expect(page.get_by_role("dialog")).to_contain_text("120 memories will be gone")
    confirms(page, "Clear")
    is_told(page, "Deleted 120 memories for good")
    assert read(global_file).strip() == f"# Mine\n\n{HEADING}".strip()


def test_a_renamed_project_is_followed_and_a_deleted_one_leads_to_the_others(
    page, visit, repo, tmp_path, monkeypatch
):
    write(repo / "GEMINI.md", section(TEA, BOAT))
    visit()
    monkeypatch.chdir(tmp_path)
    renamed = repo.rename(tmp_path / "store")
    page.get_by_role("link", name="Switch project").click()
    page.locator(".projects").get_by_role("link", name="store").click()
    press(row(page, BOAT), "Remove")
    is_told(page, "Removed 1")
    assert read(renamed / "GEMINI.md") == section(TEA)
    renamed.rename(write(tmp_path / "far/away").with_name("store"))
    page.reload()
    page.get_by_role("link", name="Choose a project").click()
    expect(page.get_by_role("heading", name="Projects")).to_be_visible()


def test_context_follows_installs_trust_and_imported_files(page, visit, cli, space, repo, home):
    space.add_many([f"Note {n} " + "with many words " * 10 for n in range(120)])
    write(repo / "GEMINI.md", "@style.md\n")
    write(repo / "style.md", "Be brief.\n")
    visit("Context")
    claude, gemini = page.locator("#agent-claude"), page.locator("#agent-gemini")
    claude.locator("summary").click()
    expect(claude).to_contain_text("until you run gemmamem install claude")
    expect(claude).not_to_contain_text(re.compile("left out|no room", re.I))
    expect(gemini).to_contain_text("Gemini CLI does not trust this folder")
    cli("install", "claude")
    expect(claude).to_contain_text("Left out, for lack of room")
    expect(claude).not_to_contain_text("gemmamem install")
    while (more := claude.locator("[data-more]")).count():
        name = more.first.get_attribute("data-more")
        press(claude, more.first.inner_text())
        expect(claude.locator(f"[data-more={name}]")).to_have_count(0)
    expect(claude.locator(".line")).to_have_count(120)
    write(home / ".gemini/trustedFolders.json", json.dumps({str(repo): "TRUST_FOLDER"}))
    expect(gemini).not_to_contain_text("trust")
    write(repo / "style.md", "word " * 800)
    cost = page.locator(".costs li", has_text="Its import of style.md")
    expect(cost.locator("span").last).to_have_text("1,000")


def test_a_when_is_edited_and_a_file_and_a_command_are_tried(page, visit, space, repo):
    space.add("Run the linter first", scope="project", on_demand=True)
    write(repo / ".cursor/rules/api.mdc", "---\nglobs: api/**\n---\nUse zod.\n")
    visit()
    page.get_by_label("Archived").check()
    press(row(page, "linter"), "Edit")
    page.locator(".editor").get_by_label("When").fill("*.{sql,ddl}\n$ git push")
    press(page, "Save")
    expect(row(page, "linter")).to_contain_text("When $ git push")
    assert space.memories(archived=True)[0].when == ("*.{sql,ddl}", "$ git push")
    page.get_by_role("link", name="Context").click()
    expect(page.locator(".costs li", has_text="api.mdc")).to_contain_text("rules for Cursor")
    page.locator("[name=agent]").select_option("claude")
    result = page.locator("[data-result]")
    for kind, hit, miss in (("file", "db/a.sql", "db/a.py"), ("command", "git push -f", "ls")):
        page.locator("[name=kind]").select_option(kind)
        page.get_by_label("What to try").fill(miss)
        expect(result).to_contain_text("Nothing is added")
        page.get_by_label("What to try").fill(hit)
        expect(result.locator(".text")).to_have_text("Run the linter first")


def test_a_user_reads_no_jargon_and_every_target_fits_a_finger(page, repo, tmp_path):
    space = Workspace(repo)
    space.add_many([TEA, BOAT], user="ana")

    def inspect():
        words = (
            page.title()
            + page.locator("body").inner_text()
            + page.locator("select").last.inner_text()
        )
        assert not re.search(r"(?i)gemmamem|commit|\bcues?\b|explicit|\b[0-9a-f]{8}\b", words)
        targets = "button, .button, select, textarea, input:not([type=checkbox]), .tick, .check"
        small = page.locator(f":is({targets}):not(.skip):visible").evaluate_all(
            "all => all.filter(e => Math.min(e.offsetWidth, e.offsetHeight) < 44)"
            ".map(e => e.outerHTML)"
        )
        assert small == []

    with Server(tmp_path / "log") as server:
        page.goto(link_for(server, "ana"))
        press(page, "Labels")
        selects(page, BOAT)
        press(row(page, TEA), "Edit")
        editor = page.locator(".editor")
        for field, typed, told in (
            ("Text", f"The key is {TOKEN}", "a password or a key"),
            ("Text", BOAT, "You have that memory already"),
            ("Search words", "a>b", "plain words"),
        ):
            editor.get_by_label(field, exact=True).fill(typed)
            press(editor, "Save")
            expect(editor.locator(".error")).to_contain_text(told)
            inspect()
        press(editor, "Cancel")
        page.get_by_label("New memory").fill("Is away")
        page.get_by_label("Expires").fill("2020-01-01")
        press(page, "Add")
        is_told(page, "It has expired already")
        sees(page, "Is away", BOAT, TEA)
        inspect()
    assert texts(space.memories(user="ana")) == [TEA, BOAT, "Is away"]
