"""From a file that someone sent to samples, trusting nothing that the file says of itself."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from core.features.media.formats import audio_format
from core.features.media.options import MAX_BYTES, MAX_MINUTES
from core.features.media.refusals import Refused
from core.features.media.sound import HEARING_RATE, Samples, Sound

_MAX_CHANNELS = 8
_RATES = range(4_000, 192_001)
_OGG_HEADER = 27
# The demuxer is named, never probed for, and may open nothing else: FFmpeg would otherwise take
# a playlist for audio and follow it to other files and hosts.
_SEALED = {"protocol_whitelist": "none", "max_streams": "8"}
# Opening a file decodes a frame of each stream, which must not include cover art or video.
_CODECS = (
    "opus,libopus,vorbis,flac,mp3,mp3float,aac,alac,amrnb,amrwb,pcm_u8,pcm_s16le,pcm_s24le,"
    "pcm_s32le,pcm_f32le,pcm_f64le,pcm_alaw,pcm_mulaw,adpcm_ima_wav,adpcm_ms"
)
# Before version 19, which dropped this argument, a tag that isn't UTF-8 fails the whole file.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}


def decode(data: bytes, rate: int = HEARING_RATE, max_seconds: float = MAX_MINUTES * 60) -> Sound:
    """Mono samples at ``rate``. Memory is bounded by ``max_seconds``, whatever the file holds."""
    if len(data) > MAX_BYTES:
        raise Refused("too_big")
    demuxer = audio_format(data)
    if demuxer is None:
        raise Refused("not_audio")
    if (demuxer == "ogg" and _ogg_is_cut(data)) or (demuxer == "wav" and _wav_is_cut(data)):
        raise Refused("cut_off")
    try:
        with av.open(
            io.BytesIO(data),
            "r",
            format=demuxer,
            options={**_SEALED, "codec_whitelist": _CODECS},
            **_ANY_TAGS,
        ) as container:
            stated = _stated_seconds(container, demuxer, data)
            if stated > max_seconds + 1:
                raise Refused("too_long")
            sound = Sound(_gather(_blocks(container, rate), int((max_seconds + 1) * rate)), rate)
    except av.FFmpegError as error:
        raise Refused("cut_off", f"the {demuxer} file is damaged") from error
    if not sound.seconds or sound.seconds < stated * 0.95 - 0.25:
        raise Refused("cut_off")
    return sound


def _stated_seconds(container: InputContainer, demuxer: str, data: bytes) -> float:
    """The length that the file declares, or 0 where FFmpeg could only guess it from a bit rate."""
    if not container.streams.audio:
        raise Refused("not_audio")
    stream = container.streams.audio[0]
    if demuxer in ("aac", "amr") or (demuxer == "mp3" and not _counts_its_frames(data)):
        return 0.0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base


def _counts_its_frames(mp3: bytes) -> bool:
    start = 0
    if mp3.startswith(b"ID3"):  # its size is written seven bits to the byte
        start = 10 + sum(
            byte << shift for byte, shift in zip(mp3[6:10], (21, 14, 7, 0), strict=True)
        )
    return any(mark in mp3[start : start + 64] for mark in (b"Xing", b"Info", b"VBRI"))


def _blocks(container: InputContainer, rate: int) -> Iterator[Samples]:
    stream = container.streams.audio[0]
    if stream.codec_context is None or stream.codec_context.name not in _CODECS.split(","):
        raise Refused("not_audio", "the codec is not one for speech or music")
    resampler = av.AudioResampler(format="flt", layout="mono", rate=rate)
    shape = None
    for frame in container.decode(stream):
        if frame.sample_rate not in _RATES or frame.layout.nb_channels > _MAX_CHANNELS:
            raise Refused("not_audio", "the sample rate or the channel count is out of range")
        previous, shape = shape, (frame.sample_rate, frame.layout.name, frame.format.name)
        if previous not in (None, shape):  # recordings joined end to end
            resampler = av.AudioResampler(format="flt", layout="mono", rate=rate)
        frame.pts = None
        for block in resampler.resample(frame):
            yield np.asarray(block.to_ndarray()[0], np.float32)
    if shape:
        for block in resampler.resample(None):
            yield np.asarray(block.to_ndarray()[0], np.float32)


def _gather(blocks: Iterator[Samples], limit: int) -> Samples:
    samples = np.empty(limit, np.float32)  # pages that are never written take no memory
    length = 0
    for block in blocks:
        if length + len(block) > limit:
            raise Refused("too_long")
        samples[length : length + len(block)] = block
        length += len(block)
    kept = np.nan_to_num(samples[:length], copy=False)
    return np.clip(kept, -1, 1, out=kept)


def _ogg_is_cut(data: bytes) -> bool:
    """Whether the last page is incomplete. The end flag can't tell: some recorders omit it."""
    at = 0
    while data.startswith(b"OggS", at):
        table = at + _OGG_HEADER
        if table > len(data):
            return True
        body = table + data[table - 1]
        at = body + sum(data[table:body])
    return at > len(data)


def _wav_is_cut(data: bytes) -> bool:
    (stated,) = struct.unpack_from("<I", data, 4)
    streamed = stated >= 0x7FFF_0000  # written before the length was known
    return not streamed and len(data) < stated * 0.95
