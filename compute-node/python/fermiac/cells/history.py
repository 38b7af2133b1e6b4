"""The `%history` magic. IPython's own knows only the cells of its process, and a workspace's record outlives that."""

import fnmatch
import getopt
import re
import shlex
from pathlib import Path

USAGE = "%history takes -n, -l COUNT, -g PATTERN, -f FILE, and cell numbers or ranges such as 3 or 2-5."


def _numbers(ranges: list[str], count: int) -> list[int]:
    numbers: list[int] = []
    for text in ranges:
        if not (match := re.fullmatch(r"(\d+)(?:-(\d+))?", text)):
            raise ValueError(USAGE)
        numbers += range(max(int(match[1]), 1), min(int(match[2] or match[1]), count) + 1)
    return numbers


def print_history(line: str, cells: list[str]) -> None:
    try:
        given, ranges = getopt.gnu_getopt(shlex.split(line), "nl:g:f:")
    except getopt.GetoptError:
        raise ValueError(USAGE) from None
    options = dict(given)
    numbers = _numbers(ranges or [f"1-{len(cells)}"], len(cells))
    if "-g" in options:
        numbers = [number for number in numbers if fnmatch.fnmatchcase(cells[number - 1], f"*{options['-g']}*")]
    if "-l" in options:
        numbers = numbers[max(len(numbers) - int(options["-l"]), 0) :]
    label = "{:4}: " if "-n" in options else ""
    text = "".join(f"{label.format(number)}{cells[number - 1].rstrip()}\n" for number in numbers)
    if "-f" in options:
        Path(options["-f"]).write_text(text, encoding="utf-8")
    else:
        print(text, end="")
