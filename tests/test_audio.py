import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr
from support import demo_samples, encode, record

from voxgauge import Audio, InputError, Recording, Utterance, read_audio


def read(path, **span):
    return read_audio(Utterance("a", Recording("a", str(path)), **span))


def assert_same_timing(audio):
    original, copy = demo_samples(), audio.at(16000)
    match = scipy.signal.correlate(copy, original)
    assert abs(match.argmax() - len(original) + 1) <= 1
    assert match.max() > 0.9 * np.linalg.norm(copy) * np.linalg.norm(original)


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [
        ("mp4", "aac", 44100),
        ("mov", "aac", 48000),
        ("webm", "libopus", 48000),
        ("mp3", "libmp3lame", 44100),
        ("ogg", "libopus", 48000),
    ],
)
def test_a_codecs_delay_does_not_shift_times_whatever_the_suffix(tmp_path, container, codec, rate):
    assert_same_timing(
        read(encode(tmp_path / "a.wav", soxr.resample(demo_samples(), 16000, rate), rate, container, codec))
    )


@pytest.mark.parametrize(
    ("kind", "subtype"),
    [("WAV", s) for s in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")]
    + [("NIST", "PCM_16"), ("OGG", "VORBIS")],
)
def test_every_sample_format_is_read(tmp_path, kind, subtype):
    assert_same_timing(read(record(tmp_path / "a.raw", format=kind, subtype=subtype)))


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (0, 1), (0, 0, 0, 1, 0, 0)])
def test_opposite_or_dead_channels_do_not_lose_the_voice(tmp_path, gains):
    assert_same_timing(read(record(tmp_path / "a.wav", np.outer(demo_samples(), gains))))


@pytest.mark.parametrize("kind", ["wav", "flac", "aiff", "mp4"])
def test_a_truncated_file_is_a_named_failure(tmp_path, kind):
    path = tmp_path / f"a.{kind}"
    encode(path, demo_samples(), 16000, "mp4", "aac", {"movflags": "faststart"}) if kind == "mp4" else record(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize("placeholder", [b"\xff\xff\xff\xff", b"\0\0\0\0"])
def test_a_streamed_wav_with_no_length_is_read_whole(tmp_path, placeholder):
    data = bytearray(record(tmp_path / "a.wav").read_bytes())
    data[4:8] = data[40:44] = placeholder
    (tmp_path / "a.wav").write_bytes(data)
    assert len(read(tmp_path / "a.wav").samples) == len(demo_samples())


def test_a_playlist_is_not_followed(tmp_path):
    record(tmp_path / "private.wav")
    (tmp_path / "a.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(InputError, match="not audio"):
        read(tmp_path / "a.wav")


@pytest.mark.parametrize("kind", ["flac", "m4a"])
def test_a_segment_holds_its_own_samples(tmp_path, kind):
    path = tmp_path / f"a.{kind}"
    encode(path, demo_samples(), 16000, "mp4", "aac") if kind == "m4a" else record(path)
    assert np.array_equal(read(path, start=0.5, end=1.0).samples, read(path).samples[8000:16000])
    with pytest.raises(InputError, match="past the end"):
        read(path, start=1.0, end=90.0)


def test_a_recording_past_the_limit_is_refused_but_its_segments_are_read(tmp_path):
    soundfile.write(tmp_path / "a.flac", np.zeros(4000 * 700, np.int16), 4000)
    with pytest.raises(InputError, match="over 10 minutes"):
        read(tmp_path / "a.flac")
    assert read(tmp_path / "a.flac", start=650.0).seconds == 50


@pytest.mark.parametrize("samples", [np.array([0.1, np.nan]), np.empty(0), np.zeros((2, 16000)), np.array(["a"])])
def test_an_unusable_array_is_named(samples):
    with pytest.raises(InputError):
        Audio.from_array(samples, 16000)


@pytest.mark.parametrize(("container", "codec"), [("mp3", "mp3"), ("ogg", "libopus"), ("webm", "libopus")])
def test_a_compressed_file_that_was_cut_short_is_a_failure(command, tmp_path, container, codec):
    whole = encode(tmp_path / f"whole.{container}", np.tile(demo_samples(), 9), 48000, container, codec)
    (tmp_path / f"cut.{container}").write_bytes(whole.read_bytes()[: whole.stat().st_size * 3 // 5])
    finished = command("data", "validate", ".")
    assert finished.status == 1 and finished.err.count("cut short") == 1 and "whole" not in finished.err


@pytest.mark.parametrize("widen", [np.ndarray.tolist, np.int64, np.int32])
def test_16_bit_samples_in_a_wider_type_keep_their_level(widen):
    samples = np.array([0, 16384, -32768], np.int16)
    assert Audio.from_array(widen(samples), 16000).samples.tolist() == [0, 0.5, -1]


def test_larger_64_bit_samples_are_scaled_by_their_peak():
    assert Audio.from_array([0, 1 << 22, -(1 << 23)], 16000).samples.tolist() == [0, 0.5, -1]
