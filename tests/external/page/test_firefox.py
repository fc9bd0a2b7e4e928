"""Back, reload and a change of user in a real Firefox, checked against the files' bytes."""

import pytest
from selenium.webdriver.support.select import Select

from tests.rigs.firefox import Tab, firefox
from tests.rigs.page import link_for, ui
from tests.rigs.servers import Server
from tests.support import eventually, files_below, read, section, write

TEA, BOAT, OBOE, PORT = "Likes tea", "Owns a boat", "Plays the oboe", "Staging is on port 8080"
NEW, LAST = "Lives in Lisbon", "Keeps bees"
TEAMS, UNSENT = "Deploys on Fridays", "Is looking for a new job"
ROWS, TICKED = "li.memory > .text", "li.memory:has([data-tick]:checked) > .text"
DESTINATION = "form[action=import] select[name=place]"


@pytest.fixture(scope="module")
def running_firefox(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture
def new_tab(running_firefox):
    first = running_firefox.current_window_handle
    yield lambda: Tab(running_firefox)
    for handle in set(running_firefox.window_handles) - {first}:
        running_firefox.switch_to.window(handle)
        running_firefox.close()
    running_firefox.switch_to.window(first)


@pytest.fixture
def owners_tab(new_tab, global_file, repo, tmp_path):
    write(global_file, section(TEA, BOAT, OBOE, PORT))
    write(repo / "GEMINI.md", section(TEAMS))
    with ui(tmp_path / "log") as link:
        tab = new_tab()
        tab.driver.get(link)
        yield tab
    assert "Traceback" not in read(tmp_path / "log")


@pytest.fixture
def server(space, home, tmp_path):
    """No test here may change a user's file."""
    space.add(BOAT, user="ana")
    space.add(OBOE, user="bob")

    def stored():
        return {path: data for path, data in files_below(home).items() if path.suffix == ".md"}

    before = stored()
    with Server(tmp_path / "log") as server:
        yield server
    assert len(before) == 2 and stored() == before
    assert "Traceback" not in read(tmp_path / "log")


@pytest.fixture
def anas_tab(new_tab, server):
    """Ana's page, with text that she has not sent."""
    tab = new_tab()
    tab.driver.get(link_for(server, "ana"))
    tab.shows(ROWS, BOAT)
    tab.find("//textarea[@aria-label='New memory']").send_keys(UNSENT)
    return tab


def returns(tab, way, meanwhile=lambda: None):
    if way == "back":
        tab.follow("History")
        meanwhile()
        tab.driver.back()
    else:
        meanwhile()
        tab.driver.refresh()


def is_refused(tab):
    tab.shows("h1", "You are not signed in")
    assert tab.read(".memory, textarea") == []
    assert not any(text in tab.driver.page_source for text in (BOAT, UNSENT, OBOE))


def shows_bobs_page_alone(tab):
    tab.shows(ROWS, OBOE)
    assert "Signed in as bob" in tab.find("//header").text
    assert not any(tab.read("textarea, [type=search]", "value")) and tab.read(TICKED) == []
    assert BOAT not in tab.driver.page_source


def test_this_firefox_brings_a_page_back_from_its_memory(new_tab, server):
    """Without this, the tests of Back could pass only because the cache is off."""
    tab = new_tab()
    tab.driver.get(write("plain.html", "<h1>As it was sent</h1>").resolve().as_uri())
    tab.run("document.querySelector('h1').textContent = 'As it was left'")
    tab.driver.get(f"{server.url}/app/")
    tab.driver.back()
    tab.shows("h1", "As it was left")


@pytest.mark.parametrize("way", ["back", "reload"])
def test_ticks_stay_on_their_memories_and_delete_takes_only_those(
    owners_tab, global_file, repo, way
):
    tab = owners_tab
    for text in (BOAT, OBOE):
        tab.find(f"//li[p='{text}']//input[@type='checkbox']").click()
    ticked = tab.read(TICKED)
    assert sorted(ticked) == [BOAT, OBOE]
    # One at each end, so that the rows shift whichever way they are sorted.
    returns(tab, way, lambda: write(global_file, section(NEW, TEA, BOAT, OBOE, PORT, LAST)))
    tab.find(f"//li[p='{NEW}']")
    tab.shows(TICKED, *ticked)

    tab.press("Delete", within="//*[@id='selection']")
    question = tab.find("//dialog[@id='question']").text
    assert all(words in question for words in (BOAT, OBOE, "2 memories")), question
    assert not any(text in question for text in (NEW, TEA, PORT, LAST, TEAMS))
    tab.find("//dialog[@id='question']//button[@value='yes']").click()
    eventually(lambda: "2 memories" in tab.read("#notice")[0], 30)
    assert read(global_file) == section(NEW, TEA, PORT, LAST)
    assert read(repo / "GEMINI.md") == section(TEAMS)
    tab.shows(TICKED)


@pytest.mark.parametrize("way", ["back", "reload"])
def test_an_imports_destination_goes_back_to_the_default(
    owners_tab, global_file, repo, tmp_path, way
):
    tab = owners_tab
    tab.follow("Transfer")
    default = tab.read(DESTINATION, "value")
    Select(tab.find("//form[@action='import']//select[@name='place']")).select_by_value("project")
    assert tab.read(DESTINATION, "value") == ["project"] != default
    returns(tab, way)
    tab.shows(DESTINATION, *default, attribute="value")

    tab.find("//input[@type='file']").send_keys(str(write(tmp_path / "notes.md", f"- {NEW}\n")))
    tab.press("Import 1 memory")
    eventually(lambda: "Imported 1" in tab.read("#notice")[0], 30)
    assert read(global_file).startswith(section(TEA, BOAT, OBOE, PORT) + f"- {NEW}")
    assert read(repo / "GEMINI.md") == section(TEAMS)


def test_back_after_a_change_of_user_shows_nothing_of_the_earlier_one(anas_tab, server):
    anas_tab.find(f"//li[p='{BOAT}']//input[@type='checkbox']").click()
    anas_tab.driver.get(link_for(server, "bob"))
    shows_bobs_page_alone(anas_tab)
    anas_tab.driver.back()
    is_refused(anas_tab)
    anas_tab.driver.refresh()
    is_refused(anas_tab)
    anas_tab.driver.forward()
    shows_bobs_page_alone(anas_tab)
    anas_tab.driver.refresh()
    shows_bobs_page_alone(anas_tab)


def test_a_reload_after_a_change_of_user_shows_nothing_of_the_earlier_one(
    anas_tab, new_tab, server
):
    anas_tab.run("window.fetch = () => new Promise(() => {})")  # So it cannot notice by itself.
    new_tab().driver.get(link_for(server, "bob"))
    anas_tab.shows(ROWS, BOAT)
    anas_tab.driver.refresh()
    is_refused(anas_tab)
    anas_tab.driver.get(f"{server.url}/app/")
    shows_bobs_page_alone(anas_tab)


def test_a_tab_empties_when_another_user_signs_in_beside_it(anas_tab, new_tab, server):
    new_tab().driver.get(link_for(server, "bob"))
    is_refused(anas_tab)


def test_back_and_reload_after_signing_out_show_nothing_of_the_user(anas_tab):
    anas_tab.driver.get(f"{anas_tab.driver.current_url}&q=boat")
    anas_tab.find(f"//li[p='{BOAT}']//input[@type='checkbox']").click()
    anas_tab.press("Sign out")
    is_refused(anas_tab)
    for step in (anas_tab.driver.back, anas_tab.driver.refresh, anas_tab.driver.forward):
        step()
        is_refused(anas_tab)
    assert anas_tab.driver.get_cookies() == []
    assert anas_tab.run("return [{...localStorage}, {...sessionStorage}]") == [{}, {}]
