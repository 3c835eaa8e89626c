import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from core.features.media.formats import audio_format, is_picture
from core.features.media.pictures import LONGEST_SIDE, prepare
from core.features.media.refusals import Refused
from tests.support.media import picture, png_claiming

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.*")
KINDS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "AVIF"]
ORIENTATION, MAKE, GPS = 0x0112, 0x010F, 0x8825


def shown(data):
    return Image.open(io.BytesIO(prepare(data)))


@pytest.mark.parametrize("kind", KINDS)
def test_each_format_becomes_a_jpeg_of_the_same_colour(kind):
    data = picture((64, 48), kind, "red")
    assert is_picture(data)
    assert audio_format(data) is None
    result = shown(data)
    assert (result.format, result.size) == ("JPEG", (64, 48))
    assert result.getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=6)


def test_a_photo_is_scaled_turned_upright_and_stripped():
    exif = Image.Exif()
    exif[ORIENTATION], exif[MAKE], exif[GPS] = 6, "SecretCam", {1: "N", 2: (51.0, 30.0, 0.0)}
    data = picture((4000, 3000), exif=exif, comment=b"SecretNote", xmp=b"<x>SecretPlace</x>")
    assert data.count(b"Secret") == 3
    assert shown(data).size == (768, LONGEST_SIDE)
    assert not shown(data).getexif()
    assert b"Secret" not in prepare(data)


@pytest.mark.parametrize("size", [(512, 512), (2500, 2100)])
def test_a_transparent_sticker_is_put_on_white(size):
    assert shown(picture(size, "PNG", (0, 0, 0, 0), "RGBA")).getpixel((5, 5)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("mode", "kind", "grey"),
    [("I;16", "PNG", 32768), ("L", "PNG", 128), ("CMYK", "JPEG", 127 << 24)],
)
def test_other_colour_modes_keep_their_shade(mode, kind, grey):
    result = shown(picture((8, 8), kind, grey, mode))
    assert result.getpixel((4, 4)) == pytest.approx((128, 128, 128), abs=4)


def test_a_48_megapixel_phone_photo_is_fine():
    assert shown(picture((8000, 6000), colour=90, mode="L")).size == (LONGEST_SIDE, 768)


@pytest.mark.parametrize("size", [(100_000, 100_000), (10_000, 10_000), (6000, 6000), (900_000, 1)])
def test_absurd_dimensions_are_refused_from_the_header(size):
    with pytest.raises(Refused) as refused:
        prepare(png_claiming(*size))
    assert refused.value.reason == "huge_picture"


@pytest.mark.parametrize("data", [b"", b"<svg/>", b"%!PS-Adobe-3.0 EPSF-3.0", picture()[:900]])
def test_what_is_no_whole_picture_is_refused(data):
    with pytest.raises(Refused) as refused:
        prepare(data)
    assert refused.value.reason == "not_picture"


@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_a_picture_or_a_refusal(kind):
    exif = Image.Exif()
    exif[ORIENTATION] = 3
    whole = picture((16, 16), kind, exif=exif)

    @settings(max_examples=40, derandomize=True, deadline=None)
    @given(st.dictionaries(st.integers(0, min(300, len(whole))), st.integers(0, 255), max_size=4))
    def check(damage):
        try:
            result = shown(bytes(damage.get(at, byte) for at, byte in enumerate(whole)))
        except Refused:
            return
        assert max(result.size) <= LONGEST_SIDE

    check()
