"""Draws an SVG with resvg. Run as a program, it turns the SVG on standard input into a PNG on standard output."""

import os
import subprocess
import sys
from importlib.util import find_spec

LONGEST_SIDE = 800
MOST_SECONDS = 10
FONT = "DejaVu Sans"


def png_of_svg(svg: bytes) -> bytes | None:
    """None if it cannot be drawn. A process of its own keeps an endless or crashing drawing from ending the kernel."""
    if find_spec("resvg_py") is None:
        return None
    command = [sys.executable, "-P", "-m", __name__]
    try:
        return subprocess.run(command, input=svg, capture_output=True, timeout=MOST_SECONDS, check=True).stdout
    except (subprocess.SubprocessError, OSError):
        return None


def _draw(svg: str) -> bytes:
    from resvg_py import svg_to_bytes

    png = svg_to_bytes(
        svg_string=svg,
        width=LONGEST_SIDE,
        height=LONGEST_SIDE,
        dpi=96,
        background="white",
        font_dirs=[os.path.join(sys.prefix, "fonts")],
        font_family=FONT,
        serif_family=FONT,
        sans_serif_family=FONT,
    )
    return bytes(png)


if __name__ == "__main__":
    sys.stdout.buffer.write(_draw(sys.stdin.buffer.read().decode(errors="replace")))
