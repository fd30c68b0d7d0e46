"""The two methods, on sounds whose onset is known."""

import numpy as np
import pytest
import scipy.signal
import soxr
from chronset_reference import reference_features, reference_onset
from hypothesis import given
from hypothesis import strategies as st
from onset_support import NOT_SPEECH, RATE, hiss, room, trial, vowel, write
from support import demo_samples, encode

from voxgauge import InputError, find_onset, load_onset_model
from voxgauge.features.multitaper import multitaper_features, slepian_tapers
from voxgauge.onset.labelling import Clip, _envelopes, refine_onset
from voxgauge.onset.published import THRESHOLDS, published_onset, search_thresholds
from voxgauge.onset.variation import varied


def onset_ms(samples, rate=RATE, **options):
    return find_onset(samples, rate, **options).onset_ms


@given(st.floats(0.1, 1.1), st.integers(90, 300), st.integers(0, 99))
def test_a_vowel_is_marked_within_a_few_milliseconds(start, pitch, seed):
    found = find_onset(trial((start, vowel(pitch=pitch)), seed=seed), RATE)
    assert found.status == "ok" and found.onset_ms == pytest.approx(1000 * start, abs=6)
    assert found.offset_ms == pytest.approx(1000 * start + 350, abs=50) and found.confidence > 0.8


def test_a_weak_fricative_and_prevoicing_count():
    weak = hiss(0.12, 2500, 7500, 0.004)
    assert onset_ms(trial((0.5, weak), (0.61, vowel()))) == pytest.approx(500, abs=12)
    murmur = scipy.signal.lfilter(*scipy.signal.butter(4, 250, fs=RATE), vowel())[:1600]
    murmur *= 0.03 / np.abs(murmur).max()
    assert onset_ms(trial((0.5, murmur), (0.6, vowel()))) == pytest.approx(500, abs=12)


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_other_sounds_are_no_response_and_do_not_move_the_onset(name):
    sound = NOT_SPEECH[name]
    for start in 0.0, 0.7 - len(sound) / RATE:
        assert find_onset(trial((start, sound)), RATE).status == "no_response"
        found = find_onset(trial((start, sound), (0.85, vowel())), RATE)
        assert found.status == "ok" and found.onset_ms == pytest.approx(850, abs=6)


@pytest.mark.parametrize("seed", range(4))
def test_a_short_muffled_word_from_a_noise_gate_is_a_response_and_the_hiss_alone_is_not(seed):
    word = scipy.signal.lfilter(*scipy.signal.butter(4, 400, fs=RATE), vowel(0.17))
    gate = hiss(0.17, 50, 3900, 0.03, seed)
    samples = trial((0.5, 0.3 * word / np.abs(word).max() + gate), seed=seed)
    found = find_onset(samples, RATE)
    assert found.status == "ok" and found.onset_ms == pytest.approx(500, abs=6) and found.confidence < 0.5
    assert find_onset(samples, RATE, window_ms=(800, None)).status == "no_response"
    assert find_onset(trial((0.5, gate), seed=seed), RATE).status == "no_response"


@pytest.mark.parametrize("glide", [0, 0.5])
@pytest.mark.parametrize("level", [0.01, 0.3])
def test_a_beep_at_a_voices_pitch_is_no_response_and_ranks_below_a_quiet_trial(glide, level):
    beep = level * np.sin(2 * np.pi * np.cumsum(280 * 2 ** np.linspace(0, glide, 4000)) / RATE)
    found = find_onset(trial((0.5, beep)), RATE)
    assert found.status == "no_response" and found.confidence < 0.5 < find_onset(room(1.6), RATE).confidence


def test_silence_hum_and_noise_are_no_response():
    hum = 0.05 * scipy.signal.sawtooth(2 * np.pi * 50 * np.arange(2 * RATE) / RATE) + room(2)
    late_start = np.append(np.zeros(5000), room(1))
    for samples in np.zeros(RATE), np.full(RATE, 0.1), hum, late_start, room(0.2), room(20, level=0.1):
        found = find_onset(samples, RATE)
        assert (found.status, found.onset_ms, found.offset_ms) == ("no_response", None, None)


def test_problems_are_named_and_rank_below_a_clean_trial():
    clean = find_onset(trial((0.5, vowel())), RATE)
    early, late, twice = (
        find_onset(trial(*placed), RATE)
        for placed in ([(-0.1, vowel(0.5))], [(1.4, vowel(0.5))], [(0.3, vowel(0.25)), (1.0, vowel())])
    )
    assert (early.status, early.onset_ms) == ("speech_at_start", None)
    assert (late.status, late.offset_ms) == ("cut_off", None) and late.onset_ms == pytest.approx(1400, abs=6)
    assert twice.status == "several_attempts" and twice.onset_ms == pytest.approx(300, abs=6)
    assert max(early.confidence, late.confidence, twice.confidence) < clean.confidence


@given(st.integers(1, 3 * RATE), st.sampled_from(["rabbit", "tat"]))
def test_the_onset_moves_with_prepended_noise(size, name):
    samples = trial((0.2, demo_samples(name)), seconds=2)
    moved = onset_ms(np.append(room(3, seed=5)[:size], samples))
    assert moved - onset_ms(samples) == pytest.approx(1000 * size / RATE, abs=3)


def test_gain_rate_and_codec_do_not_move_the_onset(command, tmp_path):
    samples = trial((0.5, vowel()))
    write(tmp_path / "original.wav", samples), write(tmp_path / "quiet.wav", samples / 31.6)
    for rate in 8000, 44100, 48000:
        write(tmp_path / f"{rate}.flac", soxr.resample(samples, RATE, rate), rate)
    for name, container, codec in ("a.mp3", "mp3", "mp3"), ("b.m4a", "mp4", "aac"), ("c.webm", "webm", "libopus"):
        encode(tmp_path / name, soxr.resample(samples, RATE, 48000), 48000, container, codec)
    onsets = {row["file"]: float(row["onset_ms"]) for row in command("onsets", "mark", ".").rows}
    assert len(onsets) == 8 and onsets == pytest.approx(dict.fromkeys(onsets, onsets["original.wav"]), abs=3)


def test_a_window_passes_over_a_spoken_prompt():
    samples = trial((0.1, vowel(pitch=200)), (1.0, vowel()))
    found = find_onset(samples, RATE, window_ms=(600, None))
    assert found.status == "ok" and found.onset_ms == pytest.approx(1000, abs=6)
    assert find_onset(samples, RATE, window_ms=(550, 900)).status == "no_response"
    assert find_onset(samples, RATE, window_ms=(250, None)).status == "speech_at_start"


def test_the_channel_with_speech_is_found_and_two_talkers_need_a_choice():
    speech, pulses = trial((0.8, vowel())), trial((0.3, NOT_SPEECH["trigger"]), level=0)
    assert onset_ms(np.column_stack([pulses, speech])) == onset_ms(speech)
    talkers = np.column_stack([trial((0.3, vowel()), seed=1), speech])
    with pytest.raises(InputError, match="different speech"):
        onset_ms(talkers)
    assert onset_ms(talkers, channel=2) == onset_ms(speech)
    with pytest.raises(InputError, match="no channel 3"):
        onset_ms(talkers, channel=3)


@pytest.mark.parametrize("length", [80, 160, 441])
def test_the_tapers_are_scipys(length):
    np.testing.assert_allclose(slepian_tapers(length), scipy.signal.windows.dpss(length, 5, 9), atol=1e-8)


@pytest.mark.parametrize("rate", [8000, 11025, 16000])
def test_the_published_features_match_their_formulas_at_the_reference_padding(rate):
    samples = soxr.resample(trial((0.12, vowel(0.15)), seconds=0.33), RATE, rate).astype("f")
    samples[:200] = 0
    ours, reference = multitaper_features(samples, rate), reference_features(samples, rate)
    assert np.abs(ours - reference).mean(axis=1).max() < 0.015
    for thresholds in THRESHOLDS.values():
        assert published_onset(ours, thresholds) == pytest.approx(
            reference_onset(reference, thresholds), abs=2, nan_ok=True
        )


@given(st.integers(0, 9999), st.integers(1, 40))
def test_the_vote_matches_a_look_at_every_frame(seed, run):
    random = np.random.default_rng(seed)
    features = np.repeat(random.random((6, 400 // run)), run, axis=1).astype("f")
    thresholds = random.uniform(0.1, 0.6, 6) + np.array([0, 0.3, 0, 0, 0.3, 0])
    np.testing.assert_equal(published_onset(features, thresholds), reference_onset(features, thresholds))


def test_the_search_recovers_marks_that_other_thresholds_made():
    random, hidden = np.random.default_rng(0), (0.35, 0.7, 0.2, 0.2, 0.7, 0.2)
    ramps = (
        np.clip((np.arange(900) - random.uniform(100, 300)) / random.uniform(50, 500), 0, 1) for _ in range(30)
    )
    features = [np.array([ramp, 1 - ramp, ramp, ramp, 1 - ramp, ramp], "f") for ramp in ramps]
    marks = np.array([reference_onset(trial, hidden) for trial in features])
    found = search_thresholds(features, marks, partitions=10)
    assert np.std([reference_onset(trial, found) for trial in features] - marks) < 2
    assert found == search_thresholds(features, marks, partitions=10, jobs=1)


def test_the_published_method_finds_speech_and_is_not_fooled_by_noise():
    model = load_onset_model(method="chronset")
    assert onset_ms(trial((0.5, vowel())), model=model) == pytest.approx(490, abs=12)
    assert find_onset(room(2), RATE, model=model).status == "no_response"


@pytest.mark.parametrize("aligned", [470, 500, 530])
def test_refining_corrects_an_aligners_time(aligned):
    fricative = trial((0.5, hiss(0.1, 3000, 7000, 0.02)), (0.6, vowel()), (0.4, NOT_SPEECH["click"]))
    for samples, phone in (trial((0.5, vowel())), "AA"), (fricative, "S"):
        envelopes = _envelopes(samples)
        assert refine_onset(envelopes, envelopes[:, :300].mean(axis=1), aligned, 600, phone) == pytest.approx(
            500, abs=4
        )


@given(
    st.integers(0, 999), st.sampled_from([0, 16, 900]), st.integers(0, 2500), st.integers(0, 2500), st.booleans()
)
def test_made_up_speech_keeps_its_marks_in_order_even_for_the_shortest_clips(seed, onset, phone, spoken, voiced):
    samples = np.append(np.zeros(onset), vowel()[: 1920 + max(phone, spoken)]).astype(np.float16)
    clip, random = Clip(samples, onset, onset + phone, onset + spoken, voiced), np.random.default_rng(seed)
    for changed in (varied(clip, random) for _ in range(25)):
        assert (
            0 <= changed.onset <= changed.offset <= len(changed.samples) + 2 and np.isfinite(changed.samples).all()
        )
