"""A notice says what happened, and the person's work outlasts slow and failed requests."""

import re

import pytest
from playwright.sync_api import expect

from tests.rigs.person import confirms, holds, is_told, press, releases, row, sees, selects, undoes
from tests.support import HEADING, new_section, read, section, texts, write

TEA, BOAT, OBOE = "Likes tea", "Owns a boat", "Plays the oboe"
OLD, NEW = (f"The staging server listens on port {port}" for port in (8080, 9090))


def undated(file):
    return re.sub(r"<!-- [-\d :]+ ", "<!-- ", read(file)).replace(" <!-- -->", "")


def adds(page, text):
    page.get_by_label("New memory").fill(text)
    page.get_by_label("New memory").press("Enter")


def test_a_move_and_a_restore_say_what_stayed_and_what_made_room(page, visit, global_file, repo):
    write(global_file.with_name("gemmamem.toml"), "limit = 2")
    write(global_file, section(TEA, BOAT))
    write(repo / "GEMINI.md", section(OBOE))
    visit()

    def moves(*chosen):
        bar = selects(page, *chosen)
        bar.get_by_label("Move to").select_option("global")
        press(bar, "Move")

    moves(TEA, BOAT)
    is_told(page, "Nothing was moved. 2 memories were there already.")
    assert read(global_file) == section(TEA, BOAT)
    moves(OBOE)
    is_told(page, "Moved 1 memory to ~/.gemini/GEMINI.md. 1 memory went to the archive")
    assert read(global_file) == section(BOAT, OBOE)
    page.get_by_label("Archived").check()
    sees(page, TEA)
    press(row(page, TEA), "Restore")
    is_told(page, "Restored 1 memory to ~/.gemini/GEMINI.md. 1 memory went to the archive")
    assert read(global_file) == section(OBOE, TEA)


def test_no_earlier_notice_stands_beside_a_save_that_hangs_or_fails(page, visit, global_file):
    visit()
    adds(page, TEA)
    is_told(page, "Saved in")
    held = holds(page, "add")
    adds(page, BOAT)
    expect(page.locator("#notice")).to_have_text("Working…")
    expect(page.locator("#add")).to_have_attribute("aria-busy", "true")
    is_told(page, "Still waiting")
    held[0].abort()
    expect(page.locator("#add .error")).to_contain_text("may not have been done")
    expect(page.locator("#notice")).to_be_empty()
    expect(page.get_by_label("New memory")).to_have_value(BOAT)
    assert undated(global_file) == new_section(TEA)


def test_an_undo_that_fails_can_be_tried_again(page, visit, global_file):
    write(global_file, section(TEA))
    visit()
    press(row(page, TEA), "Remove")
    page.route("**/undo?*", lambda route: route.abort(), times=1)
    press(page, "Undo")
    is_told(page, "does not answer")
    undoes(page)
    assert read(global_file) == section(TEA)
    press(page, "Redo")
    is_told(page, "Redone: 1 memory taken out")
    assert read(global_file) == HEADING


def test_a_failed_export_says_so(page, visit):
    visit("Transfer")
    page.route("**/export?*", lambda route: route.fulfill(status=502))
    page.get_by_role("link", name="Export").click()
    is_told(page, "Nothing was exported. That failed, with status 502.")


def test_unused_labels_joined_lines_and_a_past_last_day_are_named(page, visit, global_file):
    write(global_file, section(TEA))
    visit()
    press(page, "Labels")
    page.locator("#add").get_by_label("Category").fill("food")
    adds(page, TEA)
    is_told(page, re.compile("saved already.*keeps its labels", re.S))
    press(row(page, TEA), "Edit")
    page.get_by_label("Text", exact=True).fill("Likes tea\nand cake")
    page.locator(".editor").get_by_label("Expires").fill("2020-01-01")
    press(page, "Save")
    is_told(page, re.compile("lines were joined.*its last day was 2020-01-01", re.S))
    assert undated(global_file) == section("Likes tea and cake <!-- until:2020-01-01 -->")


def test_erased_text_leaves_the_editor_the_hint_and_the_notice(page, visit, space):
    old = space.add(OLD).memory
    visit()
    adds(page, NEW)
    expect(page.locator("#notice .alike")).to_contain_text(OLD)
    page.get_by_label("New memory").fill(NEW.replace("9090", "7070"))
    expect(page.locator("#add .alike", has_text=OLD)).to_be_visible()
    press(row(page, OLD), "Edit")
    expect(page.get_by_label("Text", exact=True)).to_have_value(OLD)
    space.delete(old.id)
    expect(page.locator("body")).not_to_contain_text("8080")
    expect(page.locator(".editor")).to_have_count(0)


def test_what_the_page_deletes_leaves_an_editor_with_typing_too(page, visit, global_file):
    write(global_file, section(TEA, BOAT))
    visit()
    bar = selects(page, TEA)
    press(row(page, TEA), "Edit")
    page.get_by_label("Text", exact=True).fill("Likes tea a lot")
    press(bar, "Delete")
    confirms(page, "Delete")
    expect(page.locator(".editor")).to_have_count(0)
    assert read(global_file) == section(BOAT)


def test_replacing_after_an_add_keeps_the_old_labels(page, visit, global_file):
    write(global_file, section(f"{OLD} <!-- 2026-01-01 10:00 #ops pinned when:deploy/ -->"))
    visit()
    adds(page, NEW)
    press(page.locator("#notice"), "Replace")
    is_told(page, "Replaced")
    expect(page.locator("#notice .hint")).to_have_count(0)
    assert undated(global_file) == section(f"{NEW} <!-- #ops pinned when:deploy/ -->")


def test_save_as_a_new_memory_keeps_the_pin_the_archive_the_lines_and_the_heading(
    page, visit, global_file, space
):
    write(global_file, HEADING)
    archive = global_file.with_name("GEMINI.archive.md")
    write(
        archive, f"{HEADING}\n### Never\n\n- Push <!-- 2026-01-01 10:00 pinned -->\n  - to main\n"
    )
    visit()
    page.get_by_label("Archived").check()
    press(row(page, "Push"), "Edit")
    page.get_by_label("Text", exact=True).fill("Push\n- to main\n- to prod")
    write(archive, HEADING)
    press(page, "Save")
    press(page, "Save as a new memory")
    is_told(page, "Saved in ~/.gemini/GEMINI.archive.md.")
    [memory] = space.memories(archived=True)
    assert memory.pinned and memory.under == ("Never",) and read(global_file) == HEADING
    assert "\n  - to main\n  - to prod" in read(archive)


@pytest.mark.parametrize("enter", [False, True])
def test_a_correction_typed_during_a_slow_save_is_kept(page, visit, global_file, enter):
    write(global_file, section(TEA))
    visit()
    press(row(page, TEA), "Edit")
    held, text = holds(page, "edit"), page.get_by_label("Text", exact=True)
    text.fill("Likes gren tea")
    text.press("Enter")
    text.fill("Likes green tea")
    if enter:
        text.press("Enter")
    releases(page, held)
    if not enter:
        is_told(page, "Saved.")
        assert read(global_file) == section("Likes gren tea")
        text.press("Enter")
    expect(page.locator(".editor")).to_have_count(0)
    sees(page, "Likes green tea")
    assert read(global_file) == section("Likes green tea")


def test_ticks_outlast_a_search_and_another_page(page, visit, global_file, space):
    notes = [f"Note {n}" for n in range(55)]
    write(global_file, section(TEA, *notes, BOAT))
    visit()
    selects(page, BOAT)
    page.get_by_role("link", name="Next").click()
    selects(page, TEA)
    expect(page.locator("#selected")).to_have_text("2 selected, 1 not shown here")
    page.get_by_role("searchbox").fill("zebra")
    expect(page.locator("#selected")).to_have_text("2 selected, 2 not shown here")
    press(page.locator("#selection"), "Remove")
    is_told(page, "Removed 2 memories")
    assert texts(space.memories()) == notes


def test_a_second_enter_after_an_add_keeps_its_undo(page, visit, global_file):
    write(global_file, HEADING)
    visit()
    adds(page, TEA)
    sees(page, TEA)
    page.keyboard.press("Enter")
    undoes(page)
    assert TEA not in read(global_file)


def test_an_undo_stays_while_its_file_cannot_be_written(page, visit, global_file):
    write(global_file, section(TEA))
    visit()
    press(row(page, TEA), "Remove")
    is_told(page, "Removed")
    global_file.chmod(0o444)
    press(page, "Undo")
    is_told(page, "read-only")
    global_file.chmod(0o644)
    undoes(page)
    assert read(global_file) == section(TEA)


def test_typing_outlasts_the_loss_of_its_file_and_the_deletion_of_another_memory(
    page, visit, global_file, repo
):
    write(global_file, section(BOAT))
    team = write(repo / "GEMINI.md", section(TEA))
    visit()
    press(row(page, TEA), "Edit")
    page.get_by_label("Text", exact=True).fill("Likes green tea")
    team.unlink()
    press(selects(page, BOAT), "Delete")
    confirms(page, "Delete")
    expect(row(page, BOAT)).to_have_count(0)
    press(page, "Save")
    expect(page.locator(".editor select")).to_be_visible()
    press(page, "Save as a new memory")
    is_told(page, "Saved in GEMINI.md.")
    assert undated(team) == new_section("Likes green tea")


def test_the_browser_asks_before_a_link_drops_unsaved_text(page, visit):
    visit()
    page.get_by_label("New memory").press_sequentially(TEA)
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.get_by_role("link", name="History").click(no_wait_after=True)
    page.get_by_label("New memory").press("Enter")
    sees(page, TEA)
    page.on("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("link", name="History").click()
    page.wait_for_url("**/history?*")
