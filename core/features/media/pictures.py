"""From a picture that someone sent to a small, bare JPEG that a model can be shown."""

import io

from PIL import Image, ImageOps

from core.features.media.options import MAX_BYTES, MAX_PIXELS
from core.features.media.refusals import Refused

LONGEST_SIDE = 1024
_MAX_SIDE = 30_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "AVIF")


def prepare(data: bytes) -> bytes:
    """Upright, scaled down and without metadata, which can say where a photo was taken."""
    if len(data) > MAX_BYTES:
        raise Refused("too_big")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
            small = _shrink(picture)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise Refused("huge_picture") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise Refused("not_picture", type(error).__name__) from error
    bare = Image.new("RGB", small.size, "white")  # only pixels are carried over
    bare.paste(small, mask=small)
    buffer = io.BytesIO()
    bare.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def _shrink(picture: Image.Image) -> Image.Image:
    width, height = picture.size  # from the header: nothing is decoded yet
    picture.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    # A JPEG now decodes at a fraction of its size, unless it is progressive.
    pixels = width * height if picture.info.get("progressive") else picture.width * picture.height
    if picture.format in ("WEBP", "AVIF"):  # whose decoders keep several copies
        pixels *= 3
    if max(width, height) > _MAX_SIDE or pixels > MAX_PIXELS:
        raise Refused("huge_picture")
    if picture.mode.startswith("I"):  # 16-bit grey, which would be clipped to white
        picture = picture.point(lambda value: value / 256).convert("L")
    elif picture.mode in ("1", "P"):  # which would be scaled by dropping pixels
        picture = picture.convert("RGBA")
    if picture.mode == "RGBA" and (factor := max(picture.size) // LONGEST_SIDE) > 1:
        picture = _reduce_in_strips(picture, factor)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return ImageOps.exif_transpose(picture).convert("RGBA")


def _reduce_in_strips(picture: Image.Image, factor: int) -> Image.Image:
    """Pillow scales transparency through a second full-size copy; this needs only a strip."""
    width, height = picture.size
    reduced = Image.new("RGBA", (-(-width // factor), -(-height // factor)))
    for top in range(0, height, 64 * factor):
        strip = picture.crop((0, top, width, min(top + 64 * factor, height)))
        reduced.paste(strip.reduce(factor), (0, top // factor))
    reduced.info = picture.info
    return reduced
