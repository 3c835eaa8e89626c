import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.language.decoding import decode, decode_legacy

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"))


@given(TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_unicode_is_never_misread(text, encoding):
    assert decode(text.encode(encoding)) == decode_legacy(text.encode(encoding)) == text


def test_every_line_end_becomes_a_newline():
    assert decode(b"a\r\nb\rc\n") == "a\nb\nc\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('{"name": "小满"}', "gbk"),
        ('{"name": "小滿", "description": "她很溫柔，喜歡下雨天。"}', "gbk"),
        ('{"name": "Élodie", "description": "Éléonore a été à l’école"}', "cp1252"),
        ('{"name": "Jürgen", "description": "Größe über alles"}', "cp1252"),
        ('{"name": "Mira", "description": "She’s “fine”, and doesn’t say more…"}', "cp1252"),
    ],
)
def test_a_legacy_encoding_is_read_only_where_it_is_allowed(text, encoding):
    assert decode_legacy(text.encode(encoding)) == text
    with pytest.raises(UnicodeError):
        decode(text.encode(encoding))


def test_junk_is_refused():
    with pytest.raises(UnicodeError):
        decode_legacy(bytes(range(255, 0, -1)))
