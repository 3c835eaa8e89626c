"""How fast Linger hears and speaks, what mood does to its voice, and what a bad file costs.

    python -m benchmarks.voice [WHISPER_MODEL ...]

Recordings are made with the default voice, so word errors here are those on clean speech.
"""

import asyncio
import io
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path
from statistics import median
from typing import TypeVar

from PIL import Image

from core.features.media.hearing import Ear
from core.features.media.options import DEFAULT_HEARING, MediaOptions
from core.features.media.speaking import Synthesizer
from core.render.directive import Prosody
from core.render.manners import MANNERS
from tests.support import media

T = TypeVar("T")

NOTE = (
    "I walked down to the river this morning, and the water was very still. Then I came home, "
    "made some coffee, and called my sister about the plans for next weekend."
)
RUNS = 5
# In a process of its own, so that the peak is this file's.
OPEN_ONE = """
import json, re, sys, time
from core.features.media import decoding, formats, pictures, refusals
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
before, data, began = peak(), open(sys.argv[1], "rb").read(), time.perf_counter()
try:
    (pictures.prepare if formats.is_picture(data) else decoding.decode)(data)
    outcome = "accepted"
except refusals.Refused as refused:
    outcome = refused.reason
print(json.dumps([outcome, time.perf_counter() - began, peak() - before]))
"""


async def timed(work: Awaitable[T]) -> tuple[T, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = await work
    return result, time.perf_counter() - wall, time.process_time() - cpu


def word_errors(said: str, heard: str) -> float:
    wanted, got = (re.findall(r"\w+", text.lower()) for text in (said, heard))
    row = list(range(len(got) + 1))
    for word in wanted:
        above, row = row, [row[0] + 1]
        for at, other in enumerate(got):
            row.append(min(row[-1] + 1, above[at + 1] + 1, above[at] + (word != other)))
    return row[-1] / len(wanted)


async def hearing(model: str) -> None:
    ear = Ear(MediaOptions(hearing_model=model))
    await ear.hear(media.voice_note(NOTE), "en")
    runs = [
        await timed(ear.hear(media.voice_note(NOTE, kind), "en"))
        for kind in ("ogg", "mp3", "m4a", "wav")
    ]
    heard, wall, cpu = zip(*runs, strict=True)
    print(
        f"{model}: a {heard[0].seconds:.1f} s note in {median(wall):.2f} s "
        f"(CPU {median(cpu):.2f} s), "
        f"word errors at most {max(word_errors(NOTE, each.text) for each in heard):.0%}"
    )


async def speaking(model: str) -> None:
    voice, ear = Synthesizer(MediaOptions()), Ear(MediaOptions(hearing_model=model))
    await voice.say("Ready.", "en", Prosody())
    for mood in ("exuberant", "crushed"):
        prosody = MANNERS[mood].prosody
        runs = [await timed(voice.say(NOTE, "en", prosody)) for _ in range(RUNS)]
        heard = [await ear.hear(file.data, "en") for file, _, _ in runs if file]
        seconds = median(each.seconds for each in heard)
        manners = [each.manner.cues() for each in heard if each.manner]
        _, wall, cpu = zip(*runs, strict=True)
        print(
            f"{mood}: {seconds:.1f} s of speech in {median(wall):.2f} s (CPU {median(cpu):.2f} s), "
            f"{440 * 2 ** (median(m['pitch'] for m in manners) / 12):.0f} Hz, "
            f"{median(m['loudness'] for m in manners):.0f} dBFS, "
            f"word errors {median(word_errors(NOTE, each.text) for each in heard):.0%}"
        )


def bad_files() -> None:
    largest = io.BytesIO()
    Image.new("RGBA", (5000, 5000), "teal").save(largest, "PNG")
    files = {
        "a cut-off note": media.voice_note(NOTE)[:9000],
        "a document named .ogg": b"%PDF-1.7" + bytes(1_000_000),
        "an hour of Ogg Opus": media.long_silence(60),
        "an hour of AAC that states no length": media.long_silence(60, "aac"),
        "a PNG of 100,000 by 100,000": media.png_claiming(100_000, 100_000),
        "ten minutes of Ogg Opus": media.long_silence(10),
        "a PNG of 25 megapixels": largest.getvalue(),
        "a WebP of 8 megapixels": media.picture((3840, 2160), "WEBP", lossless=True),
        "a JPEG of 48 megapixels": media.picture((8000, 6000)),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        for name, data in files.items():
            path.write_bytes(data)
            printed = subprocess.check_output([sys.executable, "-c", OPEN_ONE, path])
            outcome, seconds, megabytes = json.loads(printed)
            print(f"{name}: {outcome} in {seconds * 1000:.0f} ms, peak {megabytes:+.0f} MB")


async def main(models: list[str]) -> None:
    await speaking(models[0])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 2 ** (20 if sys.platform == "darwin" else 10)
    print(f"peak memory, with the voice and {models[0]}: {megabytes:.0f} MB")
    for model in models:
        await hearing(model)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or [DEFAULT_HEARING]))
    if sys.platform == "linux":
        bad_files()
