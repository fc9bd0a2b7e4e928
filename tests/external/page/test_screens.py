"""The other screens, and the user's page, in a real browser."""

import json
import sys
from pathlib import Path

from playwright.sync_api import expect

from gemmamem import Workspace
from tests.rigs.page import link_for, ui
from tests.rigs.person import is_told, press, row, sees, selects, undoes
from tests.rigs.servers import Server
from tests.support import PROJECT, git, new_section, read, run, section, texts, write

OLD, NEW = (f"The staging server listens on port {port}" for port in (8080, 9090))
AUTO = "<!-- 2026-01-01 10:00 auto -->"


def test_each_proposal_and_review_takes_one_click(page, visit, global_file, repo):
    rest = [f"Likes tea {AUTO}", f"Owns a boat {AUTO}", f"Deploys on Fridays {AUTO}"]
    write(global_file, section(OLD, NEW, *rest))
    visit("Tidy")
    expect(page.locator(".side del")).to_have_text("8080")
    for button, stays in (("Remove the first", NEW), ("Remove the second", OLD)):
        press(page, button)
        expect(page.locator("#proposals")).to_have_count(0)
        assert read(global_file) == section(stays, *rest)
        undoes(page)
    press(page, "Keep both")
    expect(page.locator("#proposals")).to_have_count(0)
    undoes(page)
    press(page, "Keep both")
    expect(page.locator("#proposals")).to_have_count(0)
    for text, button in (("Likes", "Keep"), ("boat", "Remove"), ("Fridays", "Share with the team")):
        card = page.locator("#automatic form", has_text=text)
        press(card, button)
        expect(card).to_have_count(0)
    expect(page.get_by_text("Nothing to tidy")).to_be_visible()
    assert read(global_file) == section(OLD, NEW, "Likes tea <!-- 2026-01-01 10:00 -->")
    assert read(repo / "GEMINI.md") == new_section("Deploys on Fridays <!-- 2026-01-01 10:00 -->")


def test_a_doubted_memory_is_removed_with_one_click(page, model, visit, space, global_file):
    write(global_file, section("We deploy with Kamal"))
    space.extract([{"role": "user", "content": "Forget that we deploy with Kamal"}])
    visit("Tidy")
    press(page, "Remove the outdated one")
    is_told(page, "Removed")
    assert read(global_file) == section() and space.doubts() == []


def test_history_marks_the_difference_filters_by_actor_and_undoes(page, visit, space, global_file):
    old = space.add(OLD).memory
    before = read(global_file)
    Workspace(actor="agent:codex").edit(old.id, NEW)
    visit("History")
    expect(page.locator(".change")).to_have_count(2)
    page.get_by_label("Changed by").select_option("agent:codex")
    expect(page.locator(".change")).to_have_count(1)
    expect(page.locator("del, ins")).to_have_text(["8080", "9090"])
    press(page, "Undo change 2")
    expect(page.locator(".change")).to_contain_text("Undone")
    assert read(global_file) == before


def test_context_shows_costs_agents_findings_and_a_prompts_recall(page, visit, space, home):
    space.add("Likes tea")
    space.add("The kubernetes cluster is named orion", on_demand=True)
    write(home / ".gemini/gemmamem.toml", "auto_sync = true")
    visit("Context")
    expect(page.locator(".costs strong")).to_have_text(f"{space.files()[0].tokens} tokens")
    page.locator("#agent-claude summary").click()
    expect(page.locator("#agent-claude .line .text")).to_have_text("Likes tea")
    expect(page.locator(".findings")).to_contain_text("sync is not set up")
    page.get_by_label("What to try").fill("restart the kubernetes cluster orion")
    expect(page.locator("[data-result] .text")).to_have_text(
        "The kubernetes cluster is named orion"
    )


def test_an_export_is_downloaded_and_an_import_is_previewed_first(page, visit, space, global_file):
    write(global_file, section("Likes tea"))
    visit("Transfer")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert json.loads(read(download.value.path()))["memories"] == space.export()["memories"]

    def choose(name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        page.get_by_label("File", exact=True).set_input_files(file)

    choose("mine.json", b'{"memories": [')
    expect(page.locator("[name=file] + .error")).to_contain_text("mine.json")
    choose("notes.md", b"- Likes tea\n- Owns a boat\n")
    expect(page.locator(".line .text")).to_have_text("Owns a boat")
    assert read(global_file) == section("Likes tea")
    press(page, "Import 1 memory")
    is_told(page, "Imported 1")
    assert read(global_file).startswith(section("Likes tea") + "- Owns a boat")
    undoes(page)
    assert read(global_file) == section("Likes tea")


def test_another_known_project_is_opened_and_changed(page, visit, tmp_path, repo):
    other = write(tmp_path / "blog/GEMINI.md").parent
    git(other, "init", "-q")
    Workspace(other).add("Posts go out on Mondays", scope="project")
    visit()
    page.get_by_role("link", name="Switch project").click()
    page.get_by_role("link", name="blog").click()
    page.wait_for_url("**/?at=*")
    press(row(page, "Mondays"), "Remove")
    is_told(page, "Removed 1")
    assert read(other / "GEMINI.md") == section() and not (repo / "GEMINI.md").exists()


def test_a_user_adds_edits_deletes_exports_and_erases(page, store, space, tmp_path):
    space.add("Bob's own", user="bob")
    space.add("Owns a boat", user="ana")
    with Server(tmp_path / "log") as server:
        link = link_for(server, "ana")
        page.goto(link)
        page.get_by_label("New memory").fill("Likes tea")
        press(page, "Add")
        sees(page, "Likes tea", "Owns a boat")
        press(row(page, "Likes tea"), "Edit")
        page.get_by_label("Text").fill("Likes green tea")
        press(page, "Save")
        sees(page, "Likes green tea", "Owns a boat")
        space.add("Lives in Lisbon", user="ana")
        press(row(page, "Lisbon"), "Archive")
        sees(page, "Likes green tea", "Owns a boat")
        page.get_by_role("searchbox").fill("boats")
        sees(page, "Owns a boat")
        press(row(page, "boat"), "Delete")
        press(page.get_by_role("dialog"), "Delete")
        sees(page)
        assert not any(word in page.content() for word in ("Undo", "GEMINI", "Bob", str(tmp_path)))
        with page.expect_download() as download:
            page.get_by_role("link", name="Export").click()
        exported = json.loads(read(download.value.path()))["memories"]
        assert [memory["text"] for memory in exported] == ["Likes green tea", "Lives in Lisbon"]
        press(page, "Erase everything")
        press(page.get_by_role("dialog"), "Erase everything")
        expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
        cookie = page.context.cookies()[0]["value"]
    assert space.export(user="ana")["memories"] == []
    assert texts(space.memories(user="bob")) == ["Bob's own"]
    log = read(tmp_path / "log")
    assert not any(word in log for word in (link.partition("=")[2], cookie, "boat", "Traceback"))


def test_every_screen_passes_axe_in_both_themes_and_fits_a_phone(
    page, visit, space, node_modules, tmp_path
):
    axe = read(node_modules / "axe-core/axe.min.js")

    def inspect():
        page.evaluate(axe)
        for scheme, width in (("light", 1000), ("dark", 360)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 1000})
            found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
            serious = [v for v in found if v["impact"] in ("serious", "critical")]
            assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == [], (page.url, scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url

    write(space.path / "packages/a-folder-with-a-long-name/GEMINI.md", section())
    visit()
    inspect()
    for user in (None, "ana"):
        space.add_many([OLD, NEW, "يفضل `pnpm` دائما", "金曜日" * 40 + "x" * 200], user=user)
        space.add("Is away", expires="2020-01-01", pin=True, category="work", user=user)
    write(space.path / "GEMINI.md", section(f"Deploys on Fridays {AUTO}"))
    press(row(page, "Is away"), "Unpin")
    is_told(page, "Unpinned")
    page.get_by_label("New memory").fill(OLD.replace("8080", "7070"))
    page.wait_for_selector(".alike")
    selects(page, "Fridays")
    row(page, OLD).get_by_label("Edit").press("Enter")
    page.get_by_label("Text").fill("")
    page.keyboard.press("Enter")
    page.wait_for_selector(".error")
    inspect()
    home = page.url
    for screen in ("tidy", "history", "context", "transfer", "projects", "nowhere"):
        page.goto(home + screen)
        if screen == "context":
            page.locator("#agent-claude summary").click()
            page.wait_for_selector(".findings h3")
        inspect()
    with Server(tmp_path / "server-log") as server:
        page.goto(link_for(server, "ana"))
        inspect()
        press(page, "Erase everything")
        inspect()
        page.goto(link_for(server, "a" * 254))
        inspect()


def test_the_page_runs_from_a_wheel_outside_the_checkout(page, space, tmp_path, monkeypatch):
    """The dependencies are those of this environment."""
    site = tmp_path / "site"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    run(*build, cwd=PROJECT)
    [wheel] = (tmp_path / "dist").iterdir()
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    monkeypatch.setenv("PYTHONPATH", str(site))
    loaded = run(sys.executable, "-c", "import gemmamem; print(gemmamem.__file__)").stdout
    assert Path(loaded.strip()).is_relative_to(site)
    space.add("Likes tea")
    with ui(tmp_path / "log", site / "bin/gemmamem") as link:
        page.goto(link)
        expect(page.locator(".memory")).to_have_css("display", "grid")
        press(row(page, "tea"), "Remove")
        is_told(page, "Removed 1")
