"""An action hits the memory and the file that the person meant, and no other."""

import re

import pytest
from playwright.sync_api import expect

from tests.rigs.person import confirms, holds, is_told, press, releases, row, sees, selects
from tests.support import HEADING, new_section, read, section, write

TEA, BOAT, OBOE = "Likes tea", "Owns a boat", "Plays the oboe"
OLD, NEW = (f"The staging server listens on port {port}" for port in (8080, 9090))


def double_clicks(page, button, gap):
    box = button.bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(gap)


@pytest.fixture
def slow_hand(page):
    """Say that a click came `gap` ms after the last, however busy this machine is."""

    def set_gap(gap):
        page.evaluate(
            """gap => {
                const real = Object.getOwnPropertyDescriptor(Event.prototype, "timeStamp").get;
                const presses = [];
                addEventListener("mousedown", (event) => presses.push(event.timeStamp), true);
                Object.defineProperty(PointerEvent.prototype, "timeStamp", {
                    get() {
                        return gap * presses.filter((time) => time <= real.call(this)).length;
                    },
                });
            }""",
            gap,
        )

    return set_gap


def test_after_back_the_ticks_are_on_their_memories_and_delete_names_them(page, visit, global_file):
    write(global_file, section(TEA, BOAT, OBOE))
    visit()
    selects(page, TEA, BOAT)
    page.get_by_role("link", name="History").click()
    page.wait_for_url("**/history?*")
    write(global_file, section("First", TEA, BOAT, OBOE, "Last"))
    page.go_back()
    expect(page.locator(".memory:has([data-tick]:checked) > .text")).to_have_text([BOAT, TEA])
    press(page.locator("#selection"), "Delete")
    expect(page.locator("#question h2")).to_have_text("Delete 2 memories for good?")
    expect(page.locator("#question li")).to_have_text([TEA, BOAT])
    confirms(page, "Delete")
    is_told(page, "Deleted 2 memories")
    assert read(global_file) == section("First", OBOE, "Last")


@pytest.mark.parametrize("gap", [200, 500])
@pytest.mark.parametrize("button", ["Remove", "Archive"])
def test_a_double_click_acts_once_and_keeps_its_undo(
    page, visit, global_file, slow_hand, button, gap
):
    write(global_file, section(TEA, BOAT, OBOE))
    visit()
    slow_hand(gap)
    double_clicks(page, row(page, OBOE).get_by_label(button), gap)
    sees(page, BOAT, TEA)
    assert read(global_file) == section(TEA, BOAT)
    double_clicks(page, page.get_by_role("button", name="Undo"), gap)
    is_told(page, "Undone: 1 memory put back")
    sees(page, OBOE, BOAT, TEA)
    assert read(global_file) == section(TEA, BOAT, OBOE)


def test_a_double_click_or_a_second_enter_settles_one_card_of_tidy(
    page, visit, global_file, slow_hand
):
    automatic = [f"{text} <!-- 2026-01-01 10:00 auto -->" for text in (TEA, BOAT, OBOE)]
    write(global_file, section(*automatic))
    visit("Tidy")
    slow_hand(400)
    cards = page.locator("#automatic form")
    double_clicks(page, cards.first.get_by_role("button", name="Remove"), 400)
    expect(cards).to_have_count(2)
    cards.first.get_by_role("button", name="Remove").press("Enter")
    expect(cards).to_have_count(1)
    expect(cards).to_be_focused()
    page.keyboard.press("Enter")
    assert read(global_file) == section(automatic[2])


def test_clicks_on_a_slow_button_send_one_request(page, visit, global_file):
    write(global_file, section(TEA, BOAT))
    visit()
    held = holds(page, "remove")
    for _ in range(3):
        press(row(page, BOAT), "Remove")
    releases(page, held)
    is_told(page, "Removed 1 memory")
    assert read(global_file) == section(TEA)


def test_enter_on_a_tick_box_moves_nothing_and_no_destination_is_left_over(
    page, visit, global_file, repo
):
    write(global_file, section(TEA, BOAT))
    visit()
    bar = selects(page, BOAT)
    bar.get_by_label("Move to").select_option("project")
    press(bar, "Move")
    is_told(page, "Moved 1 memory to GEMINI.md.")
    expect(bar).to_be_hidden()
    selects(page, TEA)
    page.evaluate("window.sent = 0; addEventListener('submit', () => sent++)")
    page.keyboard.press("Enter")
    assert page.evaluate("sent") == 0
    press(bar, "Move")
    is_told(page, "Choose where")
    assert (read(global_file), read(repo / "GEMINI.md")) == (section(TEA), new_section(BOAT))


def test_the_team_is_the_destination_of_one_import_only(page, visit, global_file, repo):
    visit("Transfer")
    for text, place in ((TEA, "project"), (BOAT, None)):
        file = {"name": "a.md", "mimeType": "text/plain", "buffer": f"- {text}\n".encode()}
        page.get_by_label("File", exact=True).set_input_files(file)
        if place:
            page.locator("[action=import] select").select_option(place)
            expect(page.locator("[data-result]")).to_contain_text("writes to GEMINI.md")
        press(page, "Import 1 memory")
        expect(page.locator("[data-result]")).to_be_empty()
    assert BOAT in read(global_file) and BOAT not in read(repo / "GEMINI.md")


@pytest.mark.parametrize("button", ["Replace", "Replace in the team's file"])
def test_replace_writes_where_the_form_or_its_button_says(page, visit, global_file, repo, button):
    write(global_file, HEADING)
    write(repo / "GEMINI.md", section(f"{OLD} <!-- 2026-01-01 10:00 #ops pinned -->"))
    visit()
    page.get_by_label("New memory").fill(NEW)
    press(page.locator("#add"), button)
    is_told(page, "Replaced 1 memory in GEMINI.md.")
    files = [re.sub(r"<!-- [-\d :]+", "<!-- ", read(f)) for f in (global_file, repo / "GEMINI.md")]
    new = f"{NEW} <!-- #ops pinned -->"
    assert files == (
        [new_section(new), HEADING] if button == "Replace" else [HEADING, section(new)]
    )


def test_a_yes_answers_only_the_question_that_is_shown(page, visit, global_file):
    write(global_file.with_name("gemmamem.toml"), "history_days = 0")
    write(global_file, section(TEA, BOAT))
    visit()
    held = holds(page, "delete")
    press(row(page, TEA), "Delete")
    press(row(page, BOAT), "Delete")
    while len(held) < 2:
        page.wait_for_timeout(50)
    for route in held[:]:
        with page.expect_request_finished(lambda request: "/delete" in request.url):
            route.continue_()
        expect(page.locator("#question li")).to_have_text(TEA)
    page.unroute_all()
    confirms(page, "Delete")
    expect(page.locator("#question li")).to_have_text(BOAT)
    confirms(page, "Cancel")
    sees(page, BOAT)
    assert read(global_file) == section(BOAT)


def test_an_impatient_click_misses_the_row_that_a_slow_reply_has_just_moved(
    page, visit, global_file, slow_hand
):
    write(global_file, section(TEA, BOAT, OBOE))
    visit()
    slow_hand(2000)
    page.evaluate("performance.now = () => 1")  # However busy this machine is, no time passes.
    box = row(page, OBOE).get_by_label("Remove").bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    sees(page, BOAT, TEA)
    page.evaluate("window.sent = 0; addEventListener('submit', () => sent++)")
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    assert page.evaluate("sent") == 0 and read(global_file) == section(TEA, BOAT)
    page.evaluate("performance.now = () => 1000")
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    sees(page, TEA)


def test_a_correction_during_a_slow_replace_goes_where_the_form_said(
    page, visit, global_file, repo
):
    write(global_file, section(TEA))
    visit()
    place, text = page.locator("#add [name=place]"), page.get_by_label("New memory")
    place.select_option("project")
    press(selects(page, TEA), "Replace…")
    expect(place).to_have_value("global")
    held = holds(page, "add")
    for typed in ("Likes cofee", "Likes coffee"):
        text.fill(typed)
        text.press("Enter")
    releases(page, held)
    expect(text).to_have_value("")
    assert "Likes coffee" in read(global_file) and not (repo / "GEMINI.md").exists()


def test_a_search_that_failed_is_made_again(page, visit, global_file):
    write(global_file, section(TEA, BOAT))
    visit()
    page.route("**/?*q=boat*", lambda route: route.abort(), times=1)
    page.get_by_role("searchbox").fill("boat")
    sees(page, BOAT)
