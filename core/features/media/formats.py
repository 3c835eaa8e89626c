"""What a file is, by its first bytes: names and declared types are often wrong."""

import re

_PICTURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|BM....\0{4}|....ftypavi[fs]", re.S
)
# By the name of FFmpeg's demuxer. The first match wins.
_AUDIO = {
    "ogg": rb"OggS",
    "wav": rb"RIFF....WAVE",
    "mp4": rb"....ftyp(?!avi[fs]|hei[cx]|mif1)",
    "flac": rb"fLaC",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "amr": rb"#!AMR",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "mp3": rb"ID3.{7}|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
}


def is_picture(data: bytes) -> bool:
    return _PICTURE.match(data) is not None


def audio_format(data: bytes) -> str | None:
    return next((name for name, magic in _AUDIO.items() if re.match(magic, data, re.S)), None)
