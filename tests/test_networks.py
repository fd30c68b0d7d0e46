"""The networks of `screen`: their front ends against SciPy, and their training on signals with known answers."""

import json

import numpy as np
import pytest
from encoder_support import tiny_encoder
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from support import ROOT, read_rows, record

import voxgauge
from voxgauge.features.archive import FeatureArchive, Stored, write_archive
from voxgauge.features.encoder import Encoder
from voxgauge.features.layers import Layers
from voxgauge.features.tensorgram import BANDS_HZ, RATES_HZ, Tensorgram
from voxgauge.networks.design import KINDS, Design
from voxgauge.networks.spans import spans_of

torch = pytest.importorskip("torch")

from voxgauge.networks import fitting  # noqa: E402
from voxgauge.networks.saliency import over_time  # noqa: E402
from voxgauge.networks.wavrx import dynamics_of  # noqa: E402

LAYERS = Layers(Encoder("", (1, 2)), 16)


def swinging(random, band_hz, rate_hz, depth=0.9, seconds=1.3):
    """Noise, of which a band around `band_hz` swings."""
    noise = random.normal(0, 0.05, round(16000 * seconds))
    band = signal.sosfiltfilt(
        signal.butter(4, [0.7 * band_hz, 1.4 * band_hz], "bandpass", fs=16000, output="sos"), noise
    )
    return (noise + depth * band * np.sin(2 * np.pi * rate_hz * np.arange(len(noise)) / 16000)).astype(np.float32)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    tiny_encoder("whisper", folder := tmp_path_factory.mktemp("encoder"))
    return folder


def study(folder, count, make):
    lines = ["file,speaker,label"]
    for k in range(count):
        record(folder / f"{k:02}.wav", make(np.random.default_rng(k), k % 2), text=None)
        lines.append(f"{k:02}.wav,p{k},{['real', 'fake'][k % 2]}")
    (folder / "study.csv").write_text("\n".join(lines))
    return folder / "study.csv"


@pytest.mark.parametrize(("band", "rate"), [(6, 3), (13, 5), (18, 6)])
def test_the_tensorgram_peaks_where_a_tone_swings_whatever_its_gain(band, rate):
    times = np.arange(32000) / 16000
    tone = np.sin(2 * np.pi * BANDS_HZ[band] * times) * (1 + 0.5 * np.sin(2 * np.pi * RATES_HZ[rate] * times))
    loud, quiet = (Tensorgram()(voxgauge.Audio((gain * tone).astype(np.float32), 16000)) for gain in (0.5, 0.005))
    assert np.unravel_index(loud.mean(axis=0).argmax(), (23, 8)) == (band, rate)
    assert len(loud) == 28 and np.allclose(loud, quiet, atol=0.01)


def test_the_dynamics_are_scipys_spectrogram_of_each_channel():
    rows = np.random.default_rng(0).normal(1, 1, (2, 40, 5)).astype(np.float32)
    window = signal.get_window("hamming", 13)
    spectra = signal.stft(rows, window=window, nperseg=13, noverlap=10, boundary=None, padded=False, axis=1)[2]
    truth = np.log((np.abs(spectra * window.sum()) ** 2).mean(axis=-1))
    assert np.allclose(dynamics_of(torch.from_numpy(rows)), truth, atol=1e-4)


@given(st.integers(1, 60), st.integers(2, 25))
def test_spans_cover_every_frame_with_no_jump(length, span):
    spans = spans_of(np.arange(length)[:, None], span)[..., 0]
    assert spans.shape[1] == span and set(spans.flat) == set(range(length)) and np.abs(np.diff(spans)).max() <= 1


def test_saliency_over_time_passes_over_frames_with_nothing_salient():
    gradients = np.zeros((20, 4), np.float32)
    gradients[:15, 0], gradients[15:, 2] = 0.19, -1
    assert over_time(gradients) == pytest.approx([0, 0, 0.25, 0])


@pytest.mark.parametrize("kind", KINDS)
def test_training_keeps_every_tensor_on_the_networks_device(kind):
    """PyTorch's meta device stands in for a GPU: both refuse a tensor that was left on the CPU."""
    front_end = Tensorgram() if "crnn" in kind else LAYERS
    network = Design(kind, front_end, 2, 16, ((3, 2),) * ("masked" in kind)).built().to("meta")
    for stage in network.stages():
        frames = torch.empty(4, 16, front_end.dimension, device="meta")
        stage.loss(frames, torch.empty(4, dtype=torch.int64, device="meta")).backward()
        assert all(parameter.grad.is_meta for parameter in stage.trained.parameters())


def examples_of(folder, frames, labels):
    keys = list(map(str, range(len(frames))))
    write_archive(
        folder / "features.1of1.h5", LAYERS, (Stored(key, x.astype("f2"), 1) for key, x in zip(keys, frames))
    )
    return fitting.Examples(FeatureArchive(folder), keys, np.array(labels, np.int32))


def test_slim_learns_from_real_speech_alone_that_style_goes_with_words(tmp_path):
    random = np.random.default_rng(0)
    frames, mixing = random.normal(0, 1, (64, 30, 32)), np.linalg.qr(random.normal(0, 1, (16, 16)))[0]
    frames[::2, :, 16:] = frames[::2, :, :16] @ mixing
    frames[1::2, :, 16:] = -frames[1::2, :, :16] @ mixing
    examples = examples_of(tmp_path, frames[:48], np.arange(48) % 2)
    network = fitting.fit_network(Design("slim", LAYERS, 2, 30), examples, 0, 80, tmp_path)
    unseen = torch.from_numpy(frames[48:])
    assert network.contrast(unseen[::2], None) < 0.5 and network.contrast(unseen[1::2], None) > 3
    assert np.mean(network(unseen).argmax(dim=1).numpy() == [0, 1] * 8) > 0.8


@pytest.mark.parametrize(("kind", "last"), [("wavrx", 3), ("slim", 2), ("slim", 5)])
def test_a_killed_training_goes_on_to_the_same_bits(tmp_path, monkeypatch, kind, last):
    examples = examples_of(tmp_path, np.random.default_rng(0).normal(0, 1, (16, 30, 32)), np.arange(16) % 2)
    design, steps, drawn = Design(kind, LAYERS, 2, 20), [], fitting.Examples.drawn
    whole, other = (fitting.fit_network(design, examples, seed, 6, tmp_path / "a").arrays() for seed in (0, 1))

    def counted(*arguments):
        steps.append(None)
        if len(steps) == last + 1:
            raise KeyboardInterrupt
        return drawn(*arguments)

    monkeypatch.setattr(fitting, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(fitting.Examples, "drawn", counted)
    with pytest.raises(KeyboardInterrupt):
        fitting.fit_network(design, examples, 0, 6, tmp_path / "b")
    for _ in range(2):
        resumed = fitting.fit_network(design, examples, 0, 6, tmp_path / "b").arrays()
        assert all(np.array_equal(whole[name], resumed[name]) for name in whole)
    assert len(steps) - 1 == {"wavrx": 6, "slim": 9}[kind] and not np.array_equal(
        whole["head.4.weight"], other["head.4.weight"]
    )


def test_saliency_finds_a_planted_band_and_the_mask_keeps_it(command, tmp_path):
    table = study(
        tmp_path / "in", 24, lambda random, label: swinging(random, BANDS_HZ[14], RATES_HZ[5], 0.9 * label)
    )
    (tmp_path / "in/test.csv").write_text(
        "file,speaker,label\n" + "\n".join((lines := table.read_text().split("\n"))[-6:])
    )
    table.write_text("\n".join(lines[:-6]))
    done = command(
        "screen",
        "evaluate",
        table,
        "--test",
        "in/test.csv",
        "--model",
        "mtr-crnn-masked",
        "--epochs",
        30,
        "--saliency",
        "s.tsv",
        "--out",
        "r.tsv",
        "--out",
        "r.html",
    )
    assert done.status == 0 and float(read_rows(tmp_path / "r.tsv")[0]["auc"]) == 1
    peak = max(read_rows(tmp_path / "s.tsv"), key=lambda row: float(row["attention"]))
    assert 0.7 < float(peak["band_hz"]) / BANDS_HZ[14] < 1.4 and 0.7 < float(peak["rate_hz"]) / RATES_HZ[5] < 1.45
    assert (tmp_path / "r.html").read_text("utf-8").count("swinging at") == 2 * 23 * 8
    assert not list(tmp_path.glob(".*cache"))


def test_networks_on_an_encoder_share_the_folds_and_the_cache_and_their_model_predicts(command, tmp_path, encoder):
    table = study(
        tmp_path / "in",
        16,
        lambda random, label: (
            swinging(random, 2000, 8, 0.95 * label) * (1 + 0.9 * label * np.sin(np.arange(20800) / 400))
        ),
    )
    options = "--encoder", encoder, "--epochs", 12, "--cache", "cache"
    kinds = "--model", "wavrx,slim", "--set", "mfcc"
    done = command("screen", "evaluate", table, *kinds, *options, "--predictions", "p.tsv", "--jobs", 2)
    assert [row["system"] for row in done.rows[:4]] == ["wavrx", "slim", "mfcc", "channel alone"]
    assert all(float(row["auc"]) > 0.9 for row in done.rows[:2]) and "positive label is 'fake'" in done.err
    assert len(read_rows(tmp_path / "p.tsv")) == 4 * 16

    before = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").rglob("*.[hn]*")}
    assert (
        command("screen", "train", table, "--model", "wavrx", *options, "--out", "model", "--jobs", 1).status == 0
    )
    assert len(before) > 30 and all(path.stat().st_mtime_ns == time for path, time in before.items())
    assert str(tmp_path.parent) not in (tmp_path / "model/model.json").read_text()
    damaged = next((tmp_path / "cache").rglob("*.h5"))
    damaged.write_bytes((content := damaged.read_bytes())[:9000] + b"\x7f" * 4000 + content[13000:])
    again = command("screen", "evaluate", table, *kinds, *options, "--predictions", "q.tsv", "--jobs", 1)
    assert again.out == done.out and (tmp_path / "q.tsv").read_bytes() == (tmp_path / "p.tsv").read_bytes()
    assert damaged.read_bytes()[9000:13000] == content[9000:13000]
    assert "--encoder" in command("screen", "predict", "in", "--model", "model").err
    rows = command("screen", "predict", "in", "--model", "model", "--encoder", encoder).rows
    assert [row["label"] for row in rows] == ["real", "fake"] * 8
    model = voxgauge.load_screening_model("model", encoder=encoder)
    audio = voxgauge.read_audio(voxgauge.load_corpus("in/01.wav").utterances[0])
    assert voxgauge.screen_samples(audio.samples, audio.rate, model).probabilities["fake"] == float(
        rows[1]["p_fake"]
    )

    plain, trained = (
        command("measure", "in/01.wav", "--set", "wavrx", "--encoder", encoder, *x).rows[0]
        for x in ([], ["--model", "model"])
    )
    assert list(plain) == list(trained) and plain != trained and len(plain) == 2 + 4 * 32

    about = json.loads((tmp_path / "model/model.json").read_text())
    about["network"]["front_end"]["width"] = 16
    (tmp_path / "model/model.json").write_text(json.dumps(about))
    assert "damaged" in command("screen", "predict", "in", "--model", "model", "--encoder", encoder).err


def test_the_untrained_set_is_the_plain_mean_and_deviation_of_the_mean_layer(encoder):
    samples = swinging(np.random.default_rng(0), 1000, 5)
    samples = (samples - samples.mean()) / np.abs(samples - samples.mean()).max()
    rows = Layers.of(encoder, [1, 3])(voxgauge.Audio(samples, 16000)).astype(float).reshape(-1, 2, 32).mean(axis=1)
    found = voxgauge.measure_samples(
        samples, 16000, "wavrx", wavrx=voxgauge.load_wavrx(encoder=encoder, layers=[1, 3])
    )
    assert [found[f"wavrx_temporal_mean_{k}"] for k in range(32)] == pytest.approx(rows.mean(axis=0), abs=5e-3)
    assert [found[f"wavrx_temporal_sd_{k}"] for k in range(32)] == pytest.approx(rows.std(axis=0), abs=5e-3)


def test_a_network_refuses_a_table_of_measures_and_an_unknown_kind(command):
    table = ROOT / "tests/screening1/measures.tsv"
    assert "Give the recordings" in command("screen", "evaluate", table, "--model", "mtr-crnn").err
    assert "Choose from: svm" in command("screen", "evaluate", table, "--model", "crnn").err
