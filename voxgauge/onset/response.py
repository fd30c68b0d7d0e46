"""The response in one stretch of audio. Times are seconds from the start of that audio."""

from typing import Literal, NamedTuple

import numpy as np

from voxgauge.corpus.audio import Audio
from voxgauge.errors import InputError, UsageError
from voxgauge.features.framing import cut
from voxgauge.features.levels import FRAME, RATE
from voxgauge.onset.detector import MIN_SECONDS, Framing, Hearing, Stretch
from voxgauge.onset.model import OnsetModel
from voxgauge.onset.published import published_onset
from voxgauge.onset.voicing import voiced_stretches

Status = Literal["ok", "no_response", "speech_at_start", "several_attempts", "cut_off", "not_placed"]

_CUT_OFF_LEVEL = 10 ** (-15 / 10)
_SAME_SOUND = 0.8
_CHANNELS_AGREE_SECONDS = 0.03


class Response(NamedTuple):
    status: Status
    confidence: float
    onset: float | None = None
    offset: float | None = None
    stretches: tuple[Stretch, ...] = ()
    channel: int | None = None
    """Counting from 1, or None for the mix."""


def channel_of(audio: Audio, channel: int | None) -> Audio:
    count = 1 if audio.channels is None else audio.channels.shape[1]
    if channel is not None and not (isinstance(channel, int | np.integer) and channel >= 1):
        raise UsageError(f"there is no channel {channel!r}.", "Give a number, counting from 1.")
    if channel is not None and channel > count:
        raise InputError(f"the recording has no channel {channel}, only {count}.", "Channels count from 1.")
    if channel is None or audio.channels is None:
        return audio
    return Audio(np.ascontiguousarray(audio.channels[:, channel - 1]), audio.rate, audio.recording_seconds)


def find_response(
    audio: Audio, model: OnsetModel, start: float, end: float, channel: int | None = None
) -> Response:
    """Find the first response that begins between `start` and `end`. Unlike channels are tried one by one."""
    if audio.seconds < MIN_SECONDS:
        raise InputError(f"the trial lasts only {audio.seconds:.3f} s.", "Check that the recording is whole.")
    if start >= audio.seconds:
        raise InputError("the window starts after the recording ends.", "Check the window and the stimulus times.")
    if channel is not None or audio.channels is None or _alike(audio.channels):
        return _respond(channel_of(audio, channel), model, start, end)._replace(channel=channel)
    numbers = range(1, audio.channels.shape[1] + 1)
    responses = [find_response(audio, model, start, end, number) for number in numbers]
    if not (spoken := [response for response in responses if response.stretches]):
        return min(responses, key=lambda response: response.confidence)
    if np.ptp([response.stretches[0].start for response in spoken]) > _CHANNELS_AGREE_SECONDS + 1e-6:
        names = " and ".join(str(response.channel) for response in spoken)
        raise InputError(f"channels {names} hold different speech.", "Choose one with --channel.")
    return max(spoken, key=lambda response: response.confidence)


def _alike(channels: np.ndarray) -> bool:
    products = np.einsum("ta,tb->ab", channels, channels, dtype=np.float64)
    return bool((products >= _SAME_SOUND * np.sqrt(np.outer(products.diagonal(), products.diagonal()))).all())


def _respond(audio: Audio, model: OnsetModel, start: float, end: float) -> Response:
    samples = audio.at(RATE)
    if samples.min() == samples.max():
        return Response("no_response", 1.0)
    framing = Framing.of(samples)
    hearing = Hearing.of(framing, model.detector)
    heard = hearing.stretches()
    inside = [stretch for stretch in heard if stretch.end > start + 2 * FRAME and stretch.start < end]
    if not (stretches := tuple(inside or voiced_stretches(samples, hearing, heard, start + 2 * FRAME, end))):
        return Response("no_response", hearing.confidence_in_silence(start, end))
    first, last = stretches[0], stretches[-1]
    after = max([0.0, *(stretch.end for stretch in heard if stretch.end <= first.start)])
    runs_out = last.end > hearing.end - 1.5 * FRAME
    cut_off = runs_out and _ends_loud(samples[int(last.start * RATE) :])
    offset = None if cut_off else last.end
    if model.timing is not None:
        hearing = Hearing.of(framing, model.timing)
    onset = hearing.onset(first, after)
    if first.start == hearing.origin or onset < start:
        return Response("speech_at_start", 0.0, None, offset, stretches)
    if model.thresholds is not None:
        from voxgauge.features.multitaper import multitaper_features

        features = multitaper_features(cut(audio, start, max(end, last.end)).samples, audio.rate)
        if np.isnan(onset := start + published_onset(features, model.thresholds) / 1000):
            return Response("not_placed", 0.0, None, offset, stretches)
    shifted = max(onset + model.shift_ms / 1000, 0.0)
    confidence = hearing.confidence(onset if model.thresholds is None else shifted, first, after)
    status: Status = "several_attempts" if len(stretches) > 1 else "cut_off" if cut_off else "ok"
    doubt = {"several_attempts": 0.5, "cut_off": 0.9}.get(status, 1)
    return Response(status, confidence * doubt, shifted, offset, stretches)


def _ends_loud(speech: np.ndarray) -> bool:
    size = RATE // 50
    blocks = speech[len(speech) % size :].reshape(-1, size).var(axis=1)
    return bool(blocks[-1] > _CUT_OFF_LEVEL * blocks.max())
