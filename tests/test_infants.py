"""Cry modes, the bispectrum, wavelet packets, the learned filterbank and the melody learner, on known truth."""

import mido
import numpy as np
import pytest
from cries import cry, labelled_as
from hypothesis import given, settings
from hypothesis import strategies as st
from infant_reference import direct_reference, indirect_reference, wavelet_reference
from onset_support import trial
from support import DEMO, read_rows, record

import voxgauge
from voxgauge.features.learned import LearnedCepstra, responses
from voxgauge.features.stored_filterbank import save_filterbank
from voxgauge.infants.modes import MODES
from voxgauge.infants.notes import read_notes, sung_notes
from voxgauge.measures.bispectrum import direct, indirect
from voxgauge.measures.cry import teager_energy
from voxgauge.screening.selection import Scaler, hosvd_axes
from voxgauge.training.convrbm import fit_filters

seeds = st.integers(0, 10_000)


@pytest.mark.parametrize("mode", MODES)
def test_a_synthetic_cry_gets_its_mode(mode):
    assert sum(labelled_as(mode, seed) == mode for seed in range(100, 110)) >= 9


def test_the_cry_set_counts_units_and_follows_hyperphonation():
    (first, start, end), (second, _, last) = cry("flat", 0), cry("hyperphonation", 1)
    found = voxgauge.measure_samples(np.concatenate([first, second]), 16000, "cry")
    assert found["cry_units"] == 2 and found["cry_pause_mean"] == pytest.approx(1, abs=0.05)
    assert found["cry_duration_mean"] == pytest.approx((end - start + last - 0.5) / 2, abs=0.04)
    assert found["cry_mode_hyperphonation"] == pytest.approx(
        100 * (last - 0.5) / 2 / (end - start + last - 0.5), abs=5
    )
    assert teager_energy(3 * np.cos(0.4 * np.arange(50) + 1)) == pytest.approx(np.full(50, (3 * np.sin(0.4)) ** 2))


def test_the_cry_command_writes_tiers_and_a_page_and_keeps_a_row_for_noise(command, tmp_path):
    record(tmp_path / "in/a.wav", cry("rising", 0)[0], text=None)
    record(tmp_path / "in/hiss.wav", np.random.default_rng(0).normal(0, 0.1, 16000), text=None)
    assert command("cry", "in", "--out", "c.tsv", "--out", "c.html", "--out", "grids/").status == 0
    assert [row["label"] or row["note"] for row in read_rows(tmp_path / "c.tsv")] == ["cry", "rising", "no cry"]
    assert (
        "0 to 4 kHz" in (page := (tmp_path / "c.html").read_text("utf-8")) and "modes are model-labelled" in page
    )


def test_a_low_voice_has_a_note_and_the_page_sums_up_each_recording(command, tmp_path):
    phases = 2 * np.pi * np.arange(8000) / 16000
    for name, hertz in ("baby", 450), ("man", 120):
        voice = sum(0.1 / n * np.sin(n * hertz * phases) for n in range(1, 12))
        record(tmp_path / f"in/{name}.wav", trial((0.5, voice)), text=None)
    command("cry", "in", "--out", "c.tsv", "--out", "c.html")
    assert ["adult" in row["note"] for row in read_rows(tmp_path / "c.tsv") if row["label"] == "cry"] == [
        False,
        True,
    ]
    page = (tmp_path / "c.html").read_text("utf-8")
    assert "<h1>Cry report" in page and "<td>1</td><td>450</td><td>flat</td><td></td>" in page


@pytest.mark.parametrize("method", [direct, indirect])
def test_the_bispectrum_peaks_for_coupled_tones_only(method):
    random, times = np.random.default_rng(0), 2 * np.pi * np.arange(128) / 128
    a, b, free = random.uniform(0, 2 * np.pi, (3, 2000, 1))
    tones = np.cos(9 * times + a) + np.cos(22 * times + b) + random.normal(0, 0.3, (2000, 128))
    coupled, uncoupled = (method((tones + np.cos(31 * times + phase)).astype("f")) for phase in (a + b, free))
    assert (
        sorted(np.unravel_index(coupled.argmax(), coupled.shape)) == [9, 22]
        and coupled.max() > 15 * uncoupled.max()
    )


@settings(max_examples=8)
@given(seeds)
def test_both_bispectra_and_the_wavelet_set_are_their_plain_statements(seed):
    samples = (random := np.random.default_rng(seed)).exponential(1, 6400) - random.normal(1, 1, 6400)
    segments = samples.reshape(-1, 128)
    for ours, plain in (direct, direct_reference), (indirect, indirect_reference):
        assert np.allclose(ours(segments.astype("f")), plain(segments), rtol=1e-3, atol=1e-4)
    scaled = (samples - samples.mean()) / np.sqrt(samples.reshape(-1, 160).var(axis=1).mean())
    ours = list(voxgauge.measure_samples(samples / 20, 16000, "wavelet").values())
    assert np.allclose(ours, wavelet_reference(scaled), rtol=1e-3, atol=2e-3)


@settings(max_examples=10)
@given(seeds)
def test_hosvd_agrees_with_tensorly(seed):
    decomposition, random = pytest.importorskip("tensorly.decomposition"), np.random.default_rng(seed)
    grid = np.zeros((12, 12), int)
    grid[np.triu_indices(12)] = grid.T[np.triu_indices(12)] = np.arange(78)
    values = random.normal(0, 1, (40, 78)) + random.normal(0, 1, (40, 3)) @ random.normal(0, 1, (3, 78))
    scaled = Scaler.fitted(values, [grid])(values)
    tensor = (scaled - scaled.mean(axis=0))[:, grid]
    (core, factors), _ = decomposition.partial_tucker(tensor, [8, 8], modes=[1, 2], n_iter_max=0, init="svd")
    assert np.allclose(np.abs(hosvd_axes(tensor, 1, 8).T @ factors[0]), np.eye(8), atol=1e-6)
    pairs = zip(scaled[:, 78:].T, core[:, *np.triu_indices(8)].T, strict=True)
    assert np.allclose([abs(np.corrcoef(ours, theirs)[0, 1]) for ours, theirs in pairs], 1)


def test_the_filters_tune_to_the_bands_that_the_sound_fills():
    random, times = np.random.default_rng(0), 2 * np.pi * np.arange(800) / 16000
    bursts = [
        np.hanning(800) * np.sin(random.choice([700, 2500]) * times + random.uniform(0, 7)) for _ in range(100)
    ]
    samples = np.concatenate(bursts)
    hertz, gains = responses(fit_filters(samples / samples.std(), 6, 250, 0), 16000)
    peaks = hertz[gains.argmax(axis=1)][gains.max(axis=1) > 0.1 * gains.max()]
    assert set(np.round(peaks, -2)) == {700, 2500}


def test_learned_cepstra_serve_training_words_measures_and_the_mixture_classifier(command, small_mono, tmp_path):
    assert (
        command(
            "train", "filterbank", DEMO, "--out", "bank", "--steps", 60, "--filters", 16, "--plot", "f.png"
        ).status
        == 0
    )
    centres = np.geomspace(200, 6000, 20)[:, None]
    gabors = np.hanning(128) * np.cos(2 * np.pi * centres * np.arange(128) / 16000)
    front_end = LearnedCepstra(bands=20, taps=tuple(gabors.ravel().tolist()))
    click = np.zeros(8000, "f")
    click[20 * 160 + 80] = 1
    powers = front_end.powers(voxgauge.Audio(click, 16000)).sum(axis=0)
    assert len(powers) == 50 and powers @ np.arange(50) / powers.sum() == pytest.approx(20, abs=0.1)

    audio = voxgauge.read_audio(voxgauge.load_corpus(DEMO).utterances[0])
    save_filterbank(front_end.fitted([front_end.raw_cepstra(audio)]), tmp_path / "bank")
    command("features", "compute", small_mono / "data", "frames", "--filterbank", "bank")
    command(
        "train",
        "mono",
        small_mono / "data",
        "english",
        "mono",
        "--features",
        "frames",
        "--iterations",
        12,
        "--gaussians-per-state",
        1,
    )
    ours, theirs = (command("align", DEMO / "rabbit.flac", "--model", x).rows[:3] for x in ("mono", "english"))
    assert [float(row["end"]) for row in ours] == pytest.approx([float(row["end"]) for row in theirs], abs=0.1)
    command("words", "train", DEMO, "words", "--filterbank", "bank", "--method", "dtw")
    assert (
        command("words", "recognize", DEMO / "tat.flac", "--model", "words").rows[0]["word"]
        == (DEMO / "tat.txt").read_text().strip()
    )
    assert (
        command("measure", DEMO, "--set", "mfcc", "--filterbank", "bank").out
        != command("measure", DEMO, "--set", "mfcc").out
    )

    lines = ["file,label"]
    for k in range(14):
        record(tmp_path / f"cries/{k:02}.wav", cry(["flat", "hyperphonation"][k % 2], k)[0], text=None)
        lines.append(f"cries/{k:02}.wav,{'ab'[k % 2]}")
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    for sets in "frames", "bispectrum,cry":
        command(
            "screen",
            "train",
            "labels.csv",
            "--one-per-person",
            "--set",
            sets,
            "--filterbank",
            "bank",
            "--out",
            "model",
        )
        assert [row["label"] for row in command("screen", "predict", "cries", "--model", "model").rows] == list(
            "ab" * 7
        )


def test_the_learner_masters_a_repeating_tune_and_not_a_random_one():
    tune, noise = np.tile([60, 64, 67, 72, 71, 65, 62], 12), np.random.default_rng(0).integers(48, 84, 3000)
    learned, guessed = (voxgauge.learning_curve(notes, 60) for notes in (tune, noise))
    assert learned[0][1] < 0.05 and learned[-1][1] == 1 and guessed[-1][1] <= guessed[-1][3] < 0.1


def test_midi_and_a_sung_tune_give_the_same_notes(command, tmp_path):
    notes, midi = [60, 62, 62, 67, 64], mido.MidiFile()
    for channel, shift in (0, 0), (1, -12), (9, 20):  # the tune, its bass, and drums
        track = midi.add_track()
        for note in notes:
            track.append(mido.Message("note_on", channel=channel, note=note + shift, time=10))
            track.append(mido.Message("note_on", channel=channel, note=note + shift, velocity=0, time=200))
    midi.save(tmp_path / "tune.mid")
    phases = (2 * np.pi * 440 * 2 ** ((note - 68.7) / 12) * np.arange(4000) / 16000 for note in notes)
    record(
        tmp_path / "sung.wav",
        np.concatenate([np.pad(0.3 * np.sin(x) + 0.1 * np.sin(2 * x), 800) for x in phases]),
        text=None,
    )
    assert read_notes(tmp_path / "tune.mid").tolist() == read_notes(tmp_path / "sung.wav").tolist() == notes
    finished = command("melody", "tune.mid", "--epochs", 200, "--plot", "m.png")
    assert len(finished.rows) == 200 and "5 notes: C4 D4 D4 G4 E4" in finished.err and "gets 75%" in finished.err
    assert "takes one tune" in command("melody", ".").err
    (tmp_path / "cut.mid").write_bytes((tmp_path / "tune.mid").read_bytes()[:30])
    assert "damaged" in command("melody", "cut.mid").err


@pytest.mark.parametrize("depth", [0, 0.6, 0.9])
def test_vibrato_makes_no_notes(depth):
    notes, times = [60, 61, 65, 64, 67, 60], np.arange(6 * 6400) / 16000
    semitones = np.repeat(notes, 6400) + 0.2 + depth * np.sin(2 * np.pi * 5.5 * times)
    phases = 2 * np.pi * np.cumsum(440 * 2 ** ((semitones - 69) / 12)) / 16000
    assert sung_notes(voxgauge.Audio(np.sin(phases).astype("f"), 16000)).tolist() == notes


def test_a_bass_note_under_the_tune_is_left_out_and_a_legato_note_is_not(tmp_path):
    midi = mido.MidiFile()
    for note, start, length in (67, 0, 520), (43, 240, 240), (64, 480, 500), (43, 720, 240), (60, 960, 480):
        midi.add_track().extend(
            [mido.Message("note_on", note=note, time=start), mido.Message("note_off", note=note, time=length)]
        )
    midi.save(tmp_path / "tune.mid")
    assert read_notes(tmp_path / "tune.mid").tolist() == [67, 64, 60]


@pytest.mark.parametrize("extra", [81, 104, 159])
def test_a_steady_cry_that_runs_to_the_last_sample_has_a_level_profile(extra):
    cry = np.sin(2 * np.pi * 450 * np.arange(16000 + extra) / 16000)
    found = voxgauge.measure_samples(np.append(np.random.default_rng(0).normal(0, 1e-3, 4800), cry), 16000, "cry")
    assert found["cry_units"] == 1 and all(abs(found[f"cry_teager_{part}"]) < 1 for part in range(1, 6))
