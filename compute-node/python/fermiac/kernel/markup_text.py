"""The words in a piece of HTML or SVG, for a reader that cannot render it."""

import re
from html.parser import HTMLParser

HIDDEN = {"style", "script", "metadata", "defs"}
CELLS = {"td", "th"}
BLOCKS = {"br", "p", "div", "li", "tr", "table", "caption", "pre", "text", "title", *(f"h{n}" for n in range(1, 7))}


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden = 0
        self._cells_in_row = 0
        self._is_preformatted = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden += tag in HIDDEN
        self._is_preformatted |= tag == "pre"
        if tag in CELLS:
            self.parts.append(" | " if self._cells_in_row else "")
            self._cells_in_row += 1
        elif tag in BLOCKS:
            self.parts.append("\n")
            self._cells_in_row = 0 if tag == "tr" else self._cells_in_row

    def handle_endtag(self, tag: str) -> None:
        self._hidden -= tag in HIDDEN and self._hidden > 0
        self._is_preformatted &= tag != "pre"
        if tag in BLOCKS:
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.parts.append(data if self._is_preformatted else re.sub(r"\s+", " ", data))


def text_of_markup(markup: str) -> str:
    """A line for each block, and for each row of a table."""
    reader = _Reader()
    reader.feed(markup)
    reader.close()
    lines = (re.sub(r" +\| +", " | ", line).strip() for line in "".join(reader.parts).split("\n"))
    return "\n".join(line for line in lines if line)
