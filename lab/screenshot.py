"""Turns a terminal's screen into a PNG.

    python3 -m lab.screenshot shot.png --size 120x36 --wait Findings --keys "Tab Enter" -- build/kmedic -b ...

From Python, `save(terminal, path)` takes any number of pictures of one Terminal.
"""

from __future__ import annotations

import argparse
import re
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from lab.terminal import Terminal

Colour = tuple[int, ...]

WIDTH, HEIGHT, FONT_SIZE, BASELINE, MARGIN, STROKE = 12, 24, 20, 19, 16, 2
COLOURS = 128  # a palette makes the file much smaller
INK, PAPER = (0xD4, 0xD8, 0xDF), (0x14, 0x17, 0x1C)
ANSI = "14171c e5534b 57ab5a daaa3f 539bf5 b083f0 39c5cf c5cad3"
ANSI += " 636e7b ff7b72 6bc46d eac55f 6cb6ff dcbdfb 56d4dd ffffff"
LIGHT: dict[Colour, Colour] = {INK: (0, 0, 0), PAPER: (0xFF, 0xFF, 0xFF)}
ATTRIBUTES = {
    1: {"bold": True},
    2: {"dim": True},
    4: {"underline": True},
    7: {"reverse": True},
    22: {"bold": False, "dim": False},
    24: {"underline": False},
    27: {"reverse": False},
}

# Lines and blocks are drawn, not set in type, so that they meet their neighbours exactly.
ARMS = "lr ud rd ld ru lu udr udl lrd lru lrud rd ld ru lu"
LINES = dict(zip("─│┌┐└┘├┤┬┴┼╭╮╰╯", ARMS.split(), strict=True))
RISING, WIDENING = "▁▂▃▄▅▆▇█", "▏▎▍▌▋▊▉"
SHADES = {"░": 0.22, "▒": 0.5, "▓": 0.75}
ALTERNATE_CHARSET = str.maketrans("qxlkmjtuwvna0~`", "─│┌┐└┘├┤┬┴┼▒█·◆")


def blend(ink: Colour, paper: Colour, share: float) -> Colour:
    return tuple(round(a * share + b * (1 - share)) for a, b in zip(ink, paper, strict=True))


def palette(index: int) -> Colour:
    if index < 16:
        return tuple(bytes.fromhex(ANSI.split()[index]))
    if index >= 232:
        return (8 + 10 * (index - 232),) * 3
    levels = ((index - 16) // step % 6 for step in (36, 6, 1))
    return tuple(55 + 40 * level if level else 0 for level in levels)


@dataclass(frozen=True)
class Style:
    ink: Colour = INK
    paper: Colour = PAPER
    bold: bool = False
    dim: bool = False
    underline: bool = False
    reverse: bool = False

    def after(self, parameters: str) -> Style:
        """The style after one SGR sequence."""
        style, codes = self, (int(code.partition(":")[0] or 0) for code in parameters.split(";"))
        for code in codes:
            side = "paper" if code // 10 in (4, 10) else "ink"
            if code == 0:
                style = Style()
            elif code in ATTRIBUTES:
                style = replace(style, **ATTRIBUTES[code])
            elif code in (38, 48):
                colour = palette(next(codes)) if next(codes) == 5 else (next(codes), next(codes), next(codes))
                style = replace(style, **{side: colour})
            elif code in (39, 49):
                style = replace(style, **{side: getattr(Style(), side)})
            elif code // 10 in (3, 4, 9, 10):
                style = replace(style, **{side: palette(code % 10 + (8 if code >= 90 else 0))})
        return style

    def themed(self, theme: dict[Colour, Colour]) -> Style:
        return replace(self, ink=theme.get(self.ink, self.ink), paper=theme.get(self.paper, self.paper))

    def colours(self) -> tuple[Colour, Colour]:
        ink = blend(self.ink, self.paper, 0.55) if self.dim else self.ink
        return (self.paper, ink) if self.reverse else (ink, self.paper)


def cells(screen: str) -> Iterator[tuple[int, int, str, Style]]:
    style, column, row, alternate = Style(), 0, 0, False
    for parameters, character in re.findall(r"\x1b\[([\d;:]*)m|(.)", screen, re.DOTALL):
        if not character:
            style = style.after(parameters)
        elif character == "\n":
            column, row = 0, row + 1
        elif character in "\x0e\x0f":
            alternate = character == "\x0e"
        elif not unicodedata.combining(character):
            yield column, row, character.translate(ALTERNATE_CHARSET) if alternate else character, style
            column += 2 if unicodedata.east_asian_width(character) in "WF" else 1


def boxes(character: str) -> list[tuple[int, int, int, int]]:
    """The rectangles, within a cell, that make up a line or a block."""
    x, y = (WIDTH - STROKE) // 2, (HEIGHT - STROKE) // 2
    arms = {
        "l": (0, y, x + STROKE, y + STROKE),
        "r": (x, y, WIDTH, y + STROKE),
        "u": (x, 0, x + STROKE, y + STROKE),
        "d": (x, y, x + STROKE, HEIGHT),
    }
    if character in RISING:
        return [(0, HEIGHT - HEIGHT * (RISING.index(character) + 1) // 8, WIDTH, HEIGHT)]
    if character in WIDENING:
        return [(0, 0, WIDTH * (WIDENING.index(character) + 1) // 8, HEIGHT)]
    return [arms[arm] for arm in LINES.get(character, "")]


def render(screen: str, columns: int, rows: int, light: bool = False) -> Image.Image:
    theme = LIGHT if light else {}
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE) for weight in ("", "-Bold")]
    image = Image.new(
        "RGB", (columns * WIDTH + 2 * MARGIN, rows * HEIGHT + 2 * MARGIN), theme.get(PAPER, PAPER)
    )
    pen = ImageDraw.Draw(image)
    placed = [
        (MARGIN + c * WIDTH, MARGIN + r * HEIGHT, ch, style.themed(theme))
        for c, r, ch, style in cells(screen)
    ]
    for x, y, character, style in placed:
        image.paste(blend(*style.colours(), SHADES.get(character, 0)), (x, y, x + WIDTH, y + HEIGHT))
    for x, y, character, style in placed:
        ink, shapes = style.colours()[0], boxes(character)
        if not shapes and character not in SHADES:
            pen.text((x, y + BASELINE), character, ink, fonts[style.bold], anchor="ls")
        if style.underline:
            shapes.append((0, BASELINE + 2, WIDTH, BASELINE + 3))
        for left, top, right, bottom in shapes:
            image.paste(ink, (x + left, y + top, x + right, y + bottom))
    return image


def save(terminal: Terminal, path: Path | str, light: bool = False) -> None:
    columns, rows = map(int, terminal.tmux("display-message", "-p", "#{pane_width} #{pane_height}").split())
    image = render(terminal.styled(), columns, rows, light)
    image.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python3 -m lab.screenshot", description="Pictures a command's screen."
    )
    parser.add_argument("output", type=Path)
    parser.add_argument("--size", default="120x36", help="COLUMNSxROWS")
    parser.add_argument("--wait", default="", help="text to wait for before the keys")
    parser.add_argument("--keys", default="", help="keys to press, by their tmux names")
    parser.add_argument("--settle", type=float, default=1, help="seconds between the keys and the picture")
    parser.add_argument("--light", action="store_true", help="black on white")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    columns, rows = map(int, options.size.split("x"))
    with Terminal(options.command, columns, rows) as terminal:
        terminal.wait_for(options.wait, 300)
        terminal.keys(*options.keys.split())
        time.sleep(options.settle)
        save(terminal, options.output, options.light)


if __name__ == "__main__":
    main()
