"""Picks the reader for a Markdown file by its front matter."""

from gemmamem.transfer.readers.front_matter import read_front_matter
from gemmamem.transfer.readers.interface import Notes, Page
from gemmamem.transfer.readers.rules import is_index_file, is_rule_file, read_rules
from gemmamem.transfer.readers.topics import read_topic


def read_any_markdown(page: Page) -> Notes:
    front = read_front_matter(page.text, page.name)
    if front.is_topic and not (front.is_rule or is_rule_file(page)):
        return read_topic(page, front)
    return read_rules(page, front)


def is_of_a_tool(page: Page) -> bool:
    """Tell a rule, a topic or an index from plain Markdown."""
    front = read_front_matter(page.text, page.name)
    return front.is_rule or front.is_topic or is_rule_file(page) or is_index_file(page)
