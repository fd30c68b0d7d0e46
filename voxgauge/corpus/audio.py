"""Reading audio. Samples are mono float32, at full scale 1.

The content of a file decides its format, never its suffix.
"""

import base64
import functools
import io
import itertools
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile
import soxr

from voxgauge.arrays import Floats
from voxgauge.corpus.records import Utterance
from voxgauge.errors import InputError

MAX_SECONDS = 600.0
"""The longest utterance, for the tasks that search it in one piece."""
MAX_LONG_SECONDS = 3 * 3600.0
"""For the other tasks. Past `MAX_SECONDS`, the audio is brought down to 16 kHz as it is read."""
_LONG_RATE = 16000
MAX_RECORDING_SECONDS = 4 * 3600.0
MIN_RATE, MAX_RATE = 2000, 768_000

# Playlists and other formats that make FFmpeg open further files or addresses are left out.
_CONTAINERS = "mov,matroska,avi,asf,ogg,mp3,aac,amr,wav,w64,aiff,caf,flac,nistsphere,mpeg,mpegts,flv,ac3,wv"
_NEVER = 1 << 62
_AGAIN = "Copy or export the recording again."


@dataclass(frozen=True)
class Audio:
    samples: Floats
    rate: int
    recording_seconds: float = 0.0
    """For a segment, the length of the recording that it was cut from."""
    channels: Floats | None = None
    """(samples, channels), where there are several and they were asked for."""

    @classmethod
    def from_array(
        cls, samples: np.ndarray, rate: int, *, max_seconds: float = MAX_SECONDS, channels: bool = False
    ) -> "Audio":
        """Take samples of any type and scale, shaped (samples,) or (samples, channels)."""
        samples = np.asarray(samples)
        if samples.ndim not in (1, 2) or samples.dtype.kind not in "iuf":
            raise InputError("the samples are not an array of numbers.", "Pass (samples,) or (samples, channels).")
        if not MIN_RATE <= rate <= MAX_RATE:
            raise InputError(f"a sample rate of {rate} Hz cannot hold speech.", "Record at 8,000 Hz or more.")
        if samples.size == 0:
            raise InputError("the recording holds no samples.", _AGAIN)
        if samples.ndim == 2 and samples.shape[1] > max(64, samples.shape[0]):
            raise InputError("the array has more channels than samples.", "Pass it as (samples, channels).")
        if len(samples) > max_seconds * rate:
            raise _too_long(max_seconds)
        if samples.dtype.kind == "f":
            peak = max(float(samples.max()), -float(samples.min()))
            if not np.isfinite(peak):
                raise InputError("some samples are not numbers (NaN or infinity).", _AGAIN)
            samples = (samples / peak if peak > 2 else samples).astype(np.float32, copy=False)
        elif samples.itemsize > 2 and (peak := max(int(samples.max()), -int(samples.min()))) <= 1 << 15:
            samples = np.multiply(samples, 2.0**-15, dtype=np.float32)  # 16-bit samples in a wider type, or a list
        elif samples.itemsize > 4:  # no recorder fills 64 bits, so the type tells nothing of the scale
            samples = (samples / peak).astype(np.float32)
        else:
            limits = np.iinfo(samples.dtype)
            half = np.float32((limits.max - limits.min + 1) / 2)
            samples = np.multiply(samples, 1 / half, dtype=np.float32)
            if limits.min == 0:
                samples -= 1
        kept = samples if channels and samples.size > len(samples) else None
        return cls(np.ascontiguousarray(_mono(samples)), int(rate), channels=kept)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at(self, rate: int) -> Floats:
        return self.samples if rate == self.rate else soxr.resample(self.samples, self.rate, rate)


def _mono(samples: Floats) -> Floats:
    if samples.ndim == 1 or samples.shape[1] == 1:
        return samples.reshape(-1)
    mixed = np.einsum("tc->t", samples) / np.float32(samples.shape[1])
    powers = np.einsum("tc,tc->c", samples, samples)
    # Channels in opposite phase cancel, and dead ones only add noise.
    return mixed if np.einsum("t,t->", mixed, mixed) > 0.3 * powers.max() else samples[:, powers.argmax()]


def _gathered(blocks: Iterable[np.ndarray], rate: int, *, channels: bool, max_seconds: float) -> Audio:
    """Join (samples, channels) blocks of a long recording, without ever holding it at its own rate."""
    parts, stream, new_rate = io.BytesIO(), None, min(rate, _LONG_RATE)
    for block in blocks:
        block = block if channels else _mono(block)[:, None]
        stream = stream or soxr.ResampleStream(rate, new_rate, block.shape[1])
        parts.write(stream.resample_chunk(np.ascontiguousarray(block)).tobytes())
    parts.write(stream.resample_chunk(block[:0], last=True).tobytes() if stream else b"")
    samples = np.frombuffer(parts.getbuffer(), np.float32).reshape(-1, block.shape[1] if stream else 1)
    return Audio.from_array(samples, new_rate, max_seconds=max_seconds + 1, channels=channels)


class _Request(NamedTuple):
    utterance: Utterance
    max_seconds: float
    channels: bool
    overshoot: float


def read_audio(
    utterance: Utterance, *, max_seconds: float = MAX_SECONDS, channels: bool = False, overshoot: float = 0.5
) -> Audio:
    """Read an utterance's samples, or raise an `InputError` that says why not.

    A segment may end `overshoot` seconds after its recording does.
    """
    recording, request = utterance.recording, _Request(utterance, max_seconds, channels, overshoot)
    if recording.is_command:
        return _read(io.BytesIO(_run(recording.source)), request)
    if recording.inline is not None:
        try:
            content = base64.b64decode(recording.inline.rpartition(",")[2])
        except ValueError:
            advice = "Use the export as it was downloaded: a spreadsheet cuts long cells short."
            raise InputError("the audio in this row is cut short.", advice) from None
        return _read(io.BytesIO(content), request)
    try:
        with open(recording.source, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size == 0:
                raise InputError("the file is empty.", _AGAIN)
            return _read(file, request)
    except OSError as error:
        raise InputError(
            f"the file cannot be read: {error.strerror}.", "Check its path and permissions."
        ) from None


def _run(command: str) -> bytes:
    done = subprocess.run(command, shell=True, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"its command failed with status {done.returncode}: {said}", "Try it in a shell.")
    return done.stdout


def _read(file: BinaryIO, request: _Request) -> Audio:
    try:
        # libsndfile closes the descriptor when it fails, so it gets its own.
        sound = soundfile.SoundFile(file if isinstance(file, io.BytesIO) else os.dup(file.fileno()))
    except soundfile.SoundFileError:
        return _read_with_ffmpeg(file, request)
    with sound:
        # libsndfile stops at a guessed length in an MP3 with no header, and at none in an unfinished FLAC.
        if sound.format == "MP3" or not 0 < sound.frames < 1 << 40:
            audio = _read_with_ffmpeg(file, request)
            file.seek(0)
            if sound.format == "MP3" and re.search(rb"\0\0\0\0(Xing|Info)", file.read(4096)):
                _check_length(audio.recording_seconds, sound.frames / sound.samplerate)
            return audio
        if not request.utterance.recording.is_command:
            _check_complete(sound.extra_info)
        first, last = _span(request, sound.frames, sound.samplerate)
        long = None
        try:
            if first:
                sound.seek(first)
            if last - first > MAX_SECONDS * sound.samplerate:
                blocks = sound.blocks(10 * sound.samplerate, frames=last - first, dtype="float32", always_2d=True)
                long = _gathered(
                    blocks, sound.samplerate, channels=request.channels, max_seconds=request.max_seconds
                )
            else:
                samples = sound.read(last - first, dtype="int16" if sound.subtype == "PCM_16" else "float32")
        except soundfile.SoundFileError:
            raise InputError("the file is damaged or cut short.", _AGAIN) from None
        if (sound.tell() - first if long else len(samples)) < last - first - sound.samplerate // 10:
            raise InputError("the file is damaged or cut short.", _AGAIN)
        audio = long or Audio.from_array(
            samples, sound.samplerate, max_seconds=request.max_seconds, channels=request.channels
        )
        return replace(audio, recording_seconds=sound.frames / sound.samplerate)


def _check_length(seconds: float, promised: float) -> None:
    if seconds < 0.98 * promised - 0.3:
        raise InputError(f"the file is cut short: it holds {seconds:.1f} of {promised:.1f} s.", _AGAIN)


def _check_complete(header_log: str) -> None:
    if "Junk after the last page" in header_log:  # part of an Ogg page
        raise InputError("the file is cut short.", _AGAIN)
    if found := re.search(r"(?:data|SSND) *: (\d+) \(should be (\d+)\)", header_log):
        promised, present = map(int, found.groups())
        # Recorders that stream write a huge placeholder for the length.
        if present + 4096 < promised < 0x7FF00000:
            raise InputError(f"the file is cut short: it holds {present / promised:.0%} of its audio.", _AGAIN)


def _too_long(max_seconds: float) -> InputError:
    return InputError(
        f"the recording lasts over {max_seconds / 60:g} minutes, the most that is taken in one piece.",
        "Mark its sentences in a TextGrid or a segments file, or cut it.",
    )


def _span(request: _Request, length: int, rate: int) -> tuple[int, int]:
    utterance, max_seconds, _, overshoot = request
    first = round(min(utterance.start * rate, _NEVER))
    last = length if utterance.end is None else round(min(max(utterance.end * rate, 0), _NEVER))
    if utterance.is_segment and (first >= length or last > length + overshoot * rate):
        raise InputError(
            f"the segment runs past the end of the recording, which lasts {length / rate:.2f} s.",
            "Check the unit of its times, and that they belong to this recording.",
        )
    if utterance.is_segment and not 0 <= first < last:
        raise InputError("the segment is empty, or lies before the recording.", "Check its times.")
    last = min(last, length)
    if last - first > max_seconds * rate:
        raise _too_long(max_seconds)
    return first, last


def _read_with_ffmpeg(file: BinaryIO, request: _Request) -> Audio:
    utterance, max_seconds, channels, _ = request
    if utterance.is_segment and not isinstance(file, io.BytesIO):
        status = os.fstat(file.fileno())
        whole = _decode_for_segments(utterance.recording.source, channels, status.st_mtime_ns, status.st_size)
    else:
        whole = _decode(file, MAX_RECORDING_SECONDS if utterance.is_segment else max_seconds, channels)
    first, last = _span(request, len(whole.samples), whole.rate)
    samples = whole.samples if whole.channels is None else whole.channels
    audio = Audio.from_array(samples[first:last], whole.rate, max_seconds=max_seconds, channels=channels)
    return replace(audio, recording_seconds=whole.seconds)


@functools.lru_cache(maxsize=2)
def _decode_for_segments(path: str, channels: bool, *version: int) -> Audio:
    with open(path, "rb") as file:
        return _decode(file, MAX_RECORDING_SECONDS, channels)


def _decode(file: BinaryIO, max_seconds: float, channels: bool) -> Audio:
    stream, blocks, length = _decoded_blocks(file, max_seconds), [], 0
    for block, rate in stream:
        blocks.append(block)
        if (length := length + len(block)) > MAX_SECONDS * rate:
            rest = (block for block, _ in stream)
            return _gathered(itertools.chain(blocks, rest), rate, channels=channels, max_seconds=max_seconds)
    samples = np.concatenate(blocks) if blocks else np.empty(0)
    return Audio.from_array(samples, rate if blocks else MIN_RATE, max_seconds=max_seconds, channels=channels)


def _decoded_blocks(file: BinaryIO, max_seconds: float) -> Iterator[tuple[np.ndarray, int]]:
    """Yield some seconds of (samples, channels) at a time, with their rate."""
    import av

    file.seek(0)
    blocks: list[np.ndarray] = []
    seconds, rate = 0.0, 0
    try:
        with av.open(file, "r", container_options={"format_whitelist": _CONTAINERS}) as container:
            if not container.streams.audio:
                raise InputError("the file has no sound track.", "Check that the microphone was on.")
            stream = container.streams.audio[0]
            if (
                "mp4" in container.format.name
                and (stream.duration or 0) * (stream.time_base or 0) > max_seconds + 1
            ):
                raise _too_long(max_seconds)
            to_float = av.AudioResampler(format="fltp")
            for frame in container.decode(stream):
                late = (frame.time or 0) - (container.start_time or 0) / av.time_base if not seconds else 0
                if (
                    container.streams.video and 0.1 < late < max_seconds
                ):  # times count from the start of the picture
                    blocks.append(
                        np.zeros((len(frame.layout.channels), round(late * frame.sample_rate)), np.float32)
                    )
                blocks += [block.to_ndarray() for block in to_float.resample(frame)]
                rate = frame.sample_rate
                seconds += frame.samples / rate
                if seconds > max_seconds:
                    raise _too_long(max_seconds)
                if len(blocks) >= 400:
                    yield np.concatenate(blocks, axis=1).T, rate
                    blocks = []
            # Other containers estimate their length. A WebM's, where it has one, may be that of its picture.
            if "mp4" in container.format.name and stream.duration and stream.time_base:
                _check_length(seconds, float(stream.duration * stream.time_base))
            elif "webm" in container.format.name and len(container.streams) == 1:
                _check_length(seconds, ((container.duration or 0) - (container.start_time or 0)) / av.time_base)
    except (av.FFmpegError, ValueError, OSError):
        cause = "the file is damaged or cut short." if seconds else "the file is not audio, or is damaged."
        raise InputError(cause, _AGAIN) from None
    if blocks:
        yield np.concatenate(blocks, axis=1).T, rate
