"""What a person does on the page."""

from playwright.sync_api import expect


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def row(page, text):
    return page.locator(".memory", has_text=text)


def sees(page, *texts):
    expect(page.locator(".memory > .text")).to_have_text(list(texts))


def is_told(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


def undoes(page):
    press(page.locator("#notice"), "Undo")
    is_told(page, "Undone")


def selects(page, *texts):
    for text in texts:
        row(page, text).get_by_label("Select").check()
    return page.locator("#selection")
