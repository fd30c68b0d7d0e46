import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from pitch_signals import KINDS, RATE, known_pitch, pitch_errors, voiced
from support import demo_samples, record

from voxgauge import find_pitch
from voxgauge.corpus.audio import Audio
from voxgauge.features.contours import Contours, measure_prosody, slopes, smoothed


@pytest.mark.parametrize("snr_db", [None, 10])
@pytest.mark.parametrize("kind", KINDS)
def test_known_pitch_from_60_to_1500_hz(kind, snr_db):
    signals = [known_pitch(kind, hertz, seed, snr_db) for seed, hertz in enumerate([63, 110, 220, 440, 800, 1200])]
    found = np.concatenate([find_pitch(samples, RATE).f0 for samples, _ in signals])
    gross, voicing = pitch_errors(found, np.concatenate([truth for _, truth in signals]))
    assert gross < 0.01 and voicing < 0.05


@given(st.floats(60, 1500), st.sampled_from([8000, 16000, 44100]), st.floats(1e-4, 1), st.floats(-0.5, 0.5))
def test_a_steady_note_is_exact_at_any_rate_gain_and_offset(hertz, rate, gain, offset):
    time = np.arange(rate // 2) / rate
    samples = gain * (offset + 0.3 * np.sin(2 * np.pi * hertz * time) + 0.2 * np.sin(4 * np.pi * hertz * time))
    np.testing.assert_allclose(find_pitch(samples, rate).f0[5:-5], hertz, rtol=0.005)


def test_a_sweep_over_the_whole_range_is_followed_on_time():
    contour = np.geomspace(60, 1500, 4 * RATE)
    phases = 2 * np.pi * np.cumsum(contour) / RATE
    times, f0 = find_pitch(sum(np.sin(n * phases) / n for n in range(1, 6)) / 3, RATE)
    errors = (f0 / contour[(times * RATE).astype(int)] - 1)[5:-5]
    assert np.abs(errors).max() < 0.01 and abs(errors.mean()) < 0.001


def test_two_voices_in_one_recording_keep_their_own_octaves():
    random = np.random.default_rng(0)
    man, infant = (
        voiced("vowel", np.full(size, hertz), random) for hertz, size in ((95.0, 2 * RATE), (520.0, RATE // 2))
    )
    f0 = find_pitch(np.concatenate([man, np.zeros(1600), infant]), RATE).f0
    np.testing.assert_allclose(f0[5:195], 95, rtol=0.02), np.testing.assert_allclose(f0[215:-5], 520, rtol=0.02)


def test_hum_in_the_pauses_and_a_bang_leave_the_voice_as_it_was():
    speech = np.pad(demo_samples(), (2 * RATE, 0))
    hum = demo_samples().std() * 0.14 * np.sin(2 * np.pi * 60 * np.arange(len(speech)) / RATE)
    bang = np.pad(np.random.default_rng(0).normal(0, 10, 3200), (0, len(speech) - 3200))
    for noise in hum, bang:
        gross, voicing = pitch_errors(find_pitch(speech + noise, RATE).f0, find_pitch(speech, RATE).f0)
        assert gross == 0 and voicing < 0.05


def test_silence_and_noise_are_unvoiced():
    white = np.random.default_rng(0).normal(0, 0.1, 2 * RATE)
    for samples in 0 * white, 0 * white + 0.3, white, white[:170], soxr.resample(white, RATE, 48000)[: 2 * RATE]:
        assert np.mean(find_pitch(samples, RATE).f0 > 0) < 0.01


def test_the_table_has_times_in_the_recording_and_energy_in_decibels(command, tmp_path):
    record(tmp_path / "a.wav", 0.1 * np.sin(2 * np.pi * 200 * np.arange(2 * RATE) / RATE))
    (tmp_path / "wav.scp").write_text("a a.wav\n"), (tmp_path / "segments").write_text("late a 1.0 1.5\n")
    rows = command("prosody", "pitch", ".", "--contours").rows
    assert list(rows[0])[:4] == ["utt", "time", "f0", "energy_db"] and len(rows) == 50
    assert [float(rows[20][name]) for name in ("time", "f0", "energy_db")] == pytest.approx(
        [1.205, 200, -23], abs=0.1
    )


def test_contours_join_unvoiced_stretches_with_straight_lines():
    low, high = (np.sin(2 * np.pi * hertz * np.arange(RATE // 2) / RATE) for hertz in (100, 200))
    prosody = measure_prosody(Audio.from_array(np.concatenate([low, 0 * low, high]), RATE))
    semitones, delta = Contours().of(prosody)[:, :2].T
    assert semitones[125] - semitones[25] == pytest.approx(12, abs=0.1)
    assert delta[75] == pytest.approx(12 / 50, rel=0.1) and abs(delta[25]) < 0.01


@given(st.lists(st.floats(-9, 9), min_size=9, max_size=30))
def test_smoothing_and_slopes_match_means_and_fitted_lines(values):
    values = np.array(values)
    assert smoothed(values, 7)[4] == pytest.approx(values[1:8].mean(), abs=1e-9)
    assert slopes(values, 3)[4] == pytest.approx(np.polyfit(range(7), values[1:8], 1)[0], abs=1e-9)
