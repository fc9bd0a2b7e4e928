"""What a person does on the page."""

from playwright.sync_api import expect


def press(within, name):
    """Press a button. The pointer comes from elsewhere, so this is no half of a double click."""
    getattr(within, "page", within).mouse.move(0, 0)
    within.get_by_role("button", name=name, exact=True).click()


def row(page, text):
    return page.locator(".memory", has_text=text)


def sees(page, *texts):
    expect(page.locator(".memory > .text")).to_have_text(list(texts))


def is_told(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


def confirms(page, name):
    press(page.get_by_role("dialog"), name)


def holds(page, action):
    """Hold back the requests for `action`, and return the list in which they wait."""
    held = []
    page.route(f"**/{action}?*", lambda route: held.append(route))
    return held


def releases(page, held):
    """Let the one held request through, and hold no more."""
    for _ in range(600):
        if held:
            break
        page.wait_for_timeout(50)
    [route] = held
    route.continue_()
    page.unroute_all()


def undoes(page):
    press(page.locator("#notice"), "Undo")
    is_told(page, "Undone")


def selects(page, *texts):
    for text in texts:
        row(page, text).get_by_label("Select", exact=True).check()
    return page.locator("#selection")
