"""Measures on signals with known answers, beside Praat and SciPy, and the McAdams transform."""

import re

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from modulation_reference import modulation_reference
from praat_reference import praat_measures, rank_correlations
from scipy.signal import lfilter, welch
from support import ROOT, SHARED, demo_samples, needs_shared, read_rows, record
from vowels import vowel

from voxgauge import mcadams_samples, measure_samples
from voxgauge.features.prediction import burg, poles, residuals
from voxgauge.measures.sets import SETS

seeds = st.integers(0, 10_000)
RINGING = 0.2
"""A pulse still rings in the next cycle, which moves these measures, and Praat's alike, from the pulses' own."""


@settings(max_examples=12)
@given(st.integers(90, 190), st.floats(0.002, 0.012), seeds, st.sampled_from([8000, 16000, 44100]))
def test_jitter_and_pitch_are_those_of_the_pulses(f0, jitter, seed, rate):
    samples, truth, _ = vowel(f0, jitter, seed=seed, rate=rate)
    found = measure_samples(samples, rate)
    assert found["jitter_local"] == pytest.approx(truth, rel=RINGING) and found["f0_median"] == pytest.approx(
        f0, rel=0.01
    )


@settings(max_examples=12)
@given(st.integers(80, 115), st.floats(0.01, 0.08), seeds)
def test_shimmer_is_that_of_the_pulses(f0, shimmer, seed):
    samples, _, truth = vowel(f0, shimmer=shimmer, seed=seed)
    assert measure_samples(samples, 16000)["shimmer_local"] == pytest.approx(truth, rel=RINGING)


@pytest.mark.parametrize("f0", [100, 163, 240])
def test_hnr_is_the_ratio_that_was_mixed_and_cpps_follows_it(f0):
    found = [measure_samples(vowel(f0, hnr=hnr)[0], 16000) for hnr in (5, 15, 25, 35)]
    assert [own["hnr"] for own in found] == pytest.approx([5, 15, 25, 35], abs=1)
    assert np.all(np.diff([own["cpps"] for own in found]) > 0)


@pytest.mark.parametrize("formants", [(700, 1200, 2600), (320, 2200, 2900), (480, 900, 2400)])
@pytest.mark.parametrize("rate", [8000, 16000])
def test_formants_are_the_resonators_and_their_gain_is_taken_from_the_harmonics(formants, rate):
    found = measure_samples(vowel(105, 0.003, formants=(*formants, 3500, 4500), rate=rate)[0], rate)
    assert [found[name] for name in ("f1", "f2", "f3")] == pytest.approx(formants, rel=0.05)
    source = 20 * np.log10(np.abs(1 - 0.97 * np.exp(-2j * np.pi * np.array([105, 210]) / rate)))
    assert found["h1c_h2c"] == pytest.approx(source[1] - source[0], abs=1)


def test_h1_h2_is_the_difference_that_was_mixed():
    phase = 2 * np.pi * 150 * np.arange(16000) / 16000
    samples = sum(size * np.sin(k * phase) for k, size in enumerate([1, 0.25, 0.4, 0.3, 0.2, 0.1], 1))
    assert measure_samples(samples, 16000)["h1_h2"] == pytest.approx(12.04, abs=0.3)


@needs_shared
def test_voice_measures_rank_voices_as_praat_does():
    parselmouth = pytest.importorskip("parselmouth")
    sounds = [soundfile.read(path) for path in sorted((SHARED / "voiced").glob("*.flac"))[::5]]
    theirs = [praat_measures(parselmouth.Sound(*sound)) for sound in sounds]
    correlations = rank_correlations([measure_samples(*sound) for sound in sounds], theirs)
    assert min(value for name, value in correlations.items() if name != "f0_median") > 0.9


@settings(max_examples=8)
@given(seeds, st.integers(9000, 50_000))
def test_the_modulation_set_is_its_plain_statement(seed, size):
    samples = np.random.default_rng(seed).standard_normal(size) * np.linspace(0.05, 0.2, size)
    ours = list(measure_samples(samples, 16000, "modulation").values())[1:]
    assert np.allclose(ours, modulation_reference(samples), rtol=2e-3, atol=2e-3)


def test_a_tremor_shows_in_its_own_bin():
    times = np.arange(48000) / 16000
    found = measure_samples(
        np.sin(2 * np.pi * 1000 * times) * (1 + 0.5 * np.sin(2 * np.pi * 6.4 * times)), 16000, "modulation"
    )
    assert max(filter(re.compile(r"mod_f\d+_m\d+").fullmatch, found), key=found.get) == "mod_f800_m6"
    assert found["mod_depth"] == pytest.approx(10 * np.log10(0.125 / 1.125), abs=0.5)


@given(seeds)
def test_burg_recovers_a_known_filter_and_its_excitation(seed):
    random = np.random.default_rng(seed)
    roots = random.uniform(0.5, 0.95, 2) * np.exp(1j * random.uniform([0.3, 1.7], [1.3, 2.8]))
    truth, noise = np.poly([*roots, *roots.conj()]).real, random.standard_normal(20_000)
    found = burg(frames := lfilter([1], truth, noise)[None], 4)
    assert found[0] == pytest.approx(truth, abs=0.04) and np.poly(poles(found)[0]).real == pytest.approx(found[0])
    assert np.corrcoef(residuals(frames, found)[0], noise)[0, 1] > 0.999


def test_what_is_undefined_is_empty_and_every_file_has_an_outcome(command, tmp_path):
    record(tmp_path / "in/noise.wav", np.random.default_rng(0).normal(0, 0.1, 16000), text=None)
    record(tmp_path / "in/phone.wav", vowel(rate=8000)[0], 8000, text=None)
    record(tmp_path / "in/brief.wav", vowel(seconds=0.15)[0], text=None)
    record(tmp_path / "in/zeros.wav", np.zeros(16000), text=None)
    assert command("measure", "in", "--set", ",".join(SETS), "--out", "m.csv").status == 1
    brief, noise, phone = read_rows(tmp_path / "m.csv")
    assert list(noise)[:2] == ["utt", "speaker"] and noise["cpps"] and noise["cough_count"] == "0.0"
    assert {
        noise[x]
        for x in ("f0_mean", "jitter_local", "hnr", "f1", "lp_a1", "cough_expulsion_mean", "channel_noise")
    } == {""}
    assert phone["mod_f3600_m3"] and not phone["mod_f4000_m3"] and brief["f1"] and not brief["mod_depth"]
    assert "digital silence" in (tmp_path / "m.csv.failed.tsv").read_text()
    assert "Choose from" in command("measure", "in", "--set", "voise").err


def test_gain_and_padding_change_no_measure():
    plain, padded = (
        measure_samples(x, 16000, "voice,modulation,lp,mfcc")
        for x in (demo_samples(), np.pad(demo_samples() / 8, 5000))
    )
    assert plain == padded


def test_the_manual_defines_every_column():
    names = re.findall(r"`([\w{},]+)`", (ROOT / "docs/measures.md").read_text("utf-8"))
    patterns = [re.sub(r"\{[A-Z]+\}", "[a-z0-9]+", name).translate(str.maketrans("{},", "()|")) for name in names]
    assert [x for own in SETS.values() for x in own.columns if not any(re.fullmatch(p, x) for p in patterns)] == []


def test_mcadams_with_1_changes_nothing():
    assert mcadams_samples(demo_samples(), 16000, 1)[0] == pytest.approx(demo_samples(), abs=1e-3)


@pytest.mark.parametrize("alpha", [0.7, 0.8, 1.2])
def test_mcadams_raises_a_resonances_angle_to_the_power(alpha):
    angle = 2 * np.pi * 900 / 16000
    samples = lfilter(
        [1], [1, -2 * 0.99 * np.cos(angle), 0.99**2], np.random.default_rng(0).normal(0, 1e-3, 32000)
    )
    changed, rate = mcadams_samples(samples, 16000, alpha)
    hertz, powers = welch(changed, rate, nperseg=512)
    assert len(changed) == len(samples) and hertz[powers.argmax()] == pytest.approx(
        angle**alpha * 8000 / np.pi, rel=0.05
    )


@given(st.integers(0, 10_000), st.integers(1, 24), st.sampled_from([0, 1e-7, 1e-3, 1]))
def test_poles_are_numpys_roots_of_tones_noise_and_silence(seed, order, noise):
    random = np.random.default_rng(seed)
    tones = np.sin(np.outer(random.uniform(0, np.pi, seed % 4), np.arange(320))).sum(axis=0)
    polynomial = burg((tones + noise * random.standard_normal(320))[None], order)
    found = poles(polynomial)[0]
    assert np.array_equal(np.sort(found), np.sort(found.conj()))
    assert np.poly(found).real == pytest.approx(polynomial[0], abs=1e-7 * np.abs(polynomial).max())
    if noise >= 1e-3:
        assert np.abs(found[:, None] - np.roots(polynomial[0])).min(axis=0).max() < 1e-6
