"""The mood over time, as a picture and as a line of text."""

import io
from collections.abc import Sequence
from datetime import tzinfo

from core.mood.state import Mood

AXES = {"valence": "#d9772b", "energy": "#2a9d8f", "control": "#5b6ee1"}
STATES = {
    "happy": "#fdf1c7",
    "angry": "#fadbd7",
    "sad": "#dbe5f5",
    "shy": "#fbe0ee",
    "jealous": "#dff0d6",
}
WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 1600, 800, 90, 100, 1560, 720
INK, GRID = "#44403c", "#e7e5e4"
BARS = "▁▂▃▄▅▆▇█"


def sparkline(values: Sequence[float]) -> str:
    return "".join(BARS[min(int(value * len(BARS)), len(BARS) - 1)] for value in values)


def draw(moods: Sequence[Mood], zone: tzinfo) -> bytes:
    """A PNG of two moods or more. Turns come in clusters, so they are spaced evenly."""
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(28)
    xs = [LEFT + (RIGHT - LEFT) * n / (len(moods) - 1) for n in range(len(moods))]

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * value

    for x, following, mood in zip(xs, xs[1:], moods, strict=False):
        pen.rectangle((x, TOP, following, BOTTOM), fill=STATES.get(mood.state))
    for level in (0, 0.25, 0.5, 0.75, 1):
        pen.line((LEFT, y(level), RIGHT, y(level)), fill=GRID, width=2)
        pen.text((LEFT - 14, y(level)), f"{level:g}", fill=INK, font=font, anchor="rm")
    free_from = 0.0
    for n, (x, mood) in enumerate(zip(xs, moods, strict=True)):
        begins = mood.state != "calm" and (n == 0 or moods[n - 1].state != mood.state)
        if begins and x >= free_from:
            pen.text((min(x + 8, RIGHT - 100), TOP + 6), mood.state, fill=INK, font=font)
            free_from = x + 110
    for n, (axis, colour) in enumerate(AXES.items()):
        points = [(x, y(getattr(mood, axis))) for x, mood in zip(xs, moods, strict=True)]
        pen.line(points, fill=colour, width=6, joint="curve")
        pen.line((LEFT + 220 * n, 50, LEFT + 220 * n + 44, 50), fill=colour, width=6)
        pen.text((LEFT + 220 * n + 56, 50), axis, fill=INK, font=font, anchor="lm")
    for x, mood, anchor in ((LEFT, moods[0], "lt"), (RIGHT, moods[-1], "rt")):
        when = f"{mood.as_of.astimezone(zone):%Y-%m-%d %H:%M}"
        pen.text((x, BOTTOM + 24), when, fill=INK, font=font, anchor=anchor)
    png = io.BytesIO()
    image.reduce(2).save(png, "PNG")
    return png.getvalue()
