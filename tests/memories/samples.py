"""What several of these test files share."""

from gemmamem.markdown.entry import fact_id
from tests.support import HEADING

MULTI = "* Two lines <!-- 2026/1/2 by me -->  \r\n    - and a child\r\n"
FILE = f"\ufeff# Mine\r\n\r\n{HEADING[:-1]}\r\n* By hand\r\n{MULTI}\r\nEnd"
HAND, TWO = fact_id("By hand"), fact_id("Two lines - and a child")
