"""Picks the reader for a Markdown file by its front matter."""

from gemmamem.transfer.readers.front_matter import read_front_matter
from gemmamem.transfer.readers.interface import InputFile, Notes
from gemmamem.transfer.readers.rules import is_index_file, is_rule_file, read_rules
from gemmamem.transfer.readers.topics import read_topic


def read_any_markdown(file: InputFile) -> Notes:
    front = read_front_matter(file.text, file.name)
    if front.is_topic and not (front.is_rule or is_rule_file(file)):
        return read_topic(file, front)
    return read_rules(file, front)


def is_of_a_tool(file: InputFile) -> bool:
    """Tell a rule, a topic or an index from plain Markdown."""
    front = read_front_matter(file.text, file.name)
    return front.is_rule or front.is_topic or is_rule_file(file) or is_index_file(file)
