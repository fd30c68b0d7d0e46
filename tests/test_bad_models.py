"""Damaged and newer models and archives are refused by name, before any kernel sees them."""

import json
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
from support import DEMO, ROOT

import voxgauge
from voxgauge.acoustic.sgmm import SubspaceMixtures
from voxgauge.cough.detector import load_cough_model
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive, Stored, write_archive
from voxgauge.features.frontend import Imported, describe
from voxgauge.features.learned import LearnedCepstra
from voxgauge.model_folder import BUNDLED, write_model

LOADERS = {
    "english-gmm": voxgauge.load_model,
    "onsets": voxgauge.load_onset_model,
    "english-prosody": voxgauge.load_prosody_model,
    "coughs": load_cough_model,
    "words": voxgauge.load_word_model,
    "filterbank": voxgauge.load_filterbank,
    "screening": voxgauge.load_screening_model,
    "sgmm": voxgauge.load_model,
    "english-neural": voxgauge.load_model,
}
GONE = object()
LAYERS = {"kind": "layers", "name": "encoder", "layers": [1], "fingerprint": "0", "width": 8}
NETWORK = {"kind": "mtr-crnn", "front_end": {"kind": "tensorgram"}, "classes": 2, "span": 20, "patches": [[0, 0]]}


def with_subspaces(model):
    front_end, topology = model.bands[0].emissions.front_end, model.bands[0].emissions.topology
    size, states = front_end.dimension, topology.all_states
    arrays = np.ones((2 * size + 1, 1)), np.ones((1, size, 2)), np.ones((1, 2)), np.eye(size)[None]
    sgmm = SubspaceMixtures(front_end, topology, *arrays, np.ones((len(states), 2)), states, np.ones(len(states)))
    return replace(model, bands=(replace(model.bands[0], emissions=sgmm),))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name in list(LOADERS)[:4]:
        shutil.copytree(BUNDLED / name, folder / name)
    words = {"words": ["a"], "asked": "dtw", "accuracy": None, "filterbank": None}
    words |= {"method": {"view": "voice", "votes": 0, "hmm_weight": 0.0}}
    words |= {"calibration": {"weights": [1, 2, 3], "threshold": 0.5}}
    network = voxgauge.load_model().bands[0].emissions
    examples = {"frames": np.ones((5, 3), np.float32), "labels": np.zeros(1, np.int32), "lengths": np.array([5])}
    arrays = {"examples": examples | {"voices": examples["labels"]}, "listener": network.arrays()}
    write_model(folder / "words", "words", 1, words | {"front_end": describe(network.front_end)}, arrays)
    write_model(
        folder / "filterbank", "filterbank", 1, {"front_end": describe(LearnedCepstra(taps=(1.0,) * 64))}, {}
    )
    voxgauge.save_model(with_subspaces(voxgauge.load_model("english-gmm")), folder / "sgmm")
    shutil.copytree(ROOT / "tests/screening1", folder / "screening")
    for name, load in list(LOADERS.items())[:-1]:
        load(folder / name)
    # Whole, this one would open its encoder.
    shutil.copytree(BUNDLED / "english-neural", folder / "english-neural")
    return folder


def edited(models, tmp_path, name, path, value):
    folder = shutil.copytree(models / name, tmp_path / name)
    whole = inner = json.loads((folder / "model.json").read_text())
    *keys, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in keys:
        inner = inner[key]
    if value is GONE:
        del inner[last]
    else:
        inner[last] = value
    (folder / "model.json").write_text(json.dumps(whole))
    return folder


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("english-gmm", "phones.39", GONE),
        ("english-gmm", "phones.39", "AA"),
        ("english-gmm", "language", 5),
        ("english-gmm", "bands", []),
        ("english-gmm", "bands.0.emissions", "sgmm"),
        ("english-gmm", "bands.0.settings", None),
        ("english-gmm", "bands.0.front_end.frame_shift", 0),
        ("english-gmm", "bands.0.front_end.sample_rate", 10**9),
        ("english-gmm", "bands.0.front_end.floor_db", "56"),
        ("english-gmm", "bands.0.front_end.prior_variance", []),
        ("english-gmm", "bands.0.front_end.prior_mean.3", float("nan")),
        ("english-gmm", "bands.1.front_end.max_frequency", GONE),
        ("onsets", "shift_ms", float("inf")),
        ("onsets", "thresholds", [1, 2]),
        ("english-prosody", "detector.calibration.1", GONE),
        ("english-prosody", "phrases.labels.5", GONE),
        ("english-prosody", "phrases.contours.delta_reach", 0),
        ("words", "method.view", "colour"),
        ("words", "method.hmm_weight", 1),
        ("words", "words", ["a", "b"]),
        ("words", "calibration.threshold", None),
        ("screening", "classes", [1, 2]),
        ("screening", "classes.0", ""),
        ("screening", "classes.0", "hoarse"),
        ("screening", "shares", [5, 5]),
        ("screening", "shares.0", float("inf")),
        ("screening", "sets.own.0", ["measure_a"]),
        ("screening", "finding", None),
        ("screening", "layers", {"kind": "tensorgram"}),
        ("screening", "layers", LAYERS | {"layers": []}),
        ("screening", "layers", LAYERS | {"width": -1}),
        ("screening", "network", NETWORK | {"classes": 10**9}),
        ("screening", "network", NETWORK | {"patches": [[-1, 0]]}),
        ("screening", "network", NETWORK | {"span": 8.5}),
        ("screening", "network", NETWORK | {"front_end": LAYERS | {"name": 5}}),
        ("sgmm", "bands.0.emissions", "gmm"),
        (
            "sgmm",
            "bands.0.front_end",
            {"kind": "imported", "dimension": 5, "frame_shift": 0.01, "max_frequency": 0},
        ),
        ("sgmm", "phones.39", GONE),
        ("english-neural", "bands.0.emissions", "sgmm"),
        ("english-neural", "bands.0.front_end.name", None),
        ("english-neural", "bands.0.front_end.layers", []),
        ("english-neural", "bands.0.front_end.layers.0", -1),
        ("english-neural", "bands.0.front_end.mfcc.cepstra", 5),
        ("english-neural", "bands.0.grades", GONE),
        ("english-neural", "bands.0.grades.0", GONE),
        ("filterbank", "front_end.taps.0", GONE),
        ("filterbank", "front_end.frame_length", 0.001),
    ],
)
def test_a_description_that_cannot_be_right_is_refused(models, tmp_path, name, path, value):
    with pytest.raises(UsageError, match="is damaged"):
        LOADERS[name](edited(models, tmp_path, name, path, value))


@pytest.mark.parametrize("name", LOADERS)
def test_a_newer_model_and_one_cut_short_are_refused(models, tmp_path, name):
    with pytest.raises(UsageError, match="newer voxgauge"):
        LOADERS[name](edited(models, tmp_path, name, "format_version", 99))
    for file in "model.json", "parameters.h5":
        folder = shutil.copytree(models / name, tmp_path / file)
        (folder / file).write_bytes((folder / file).read_bytes()[:-9])
        with pytest.raises(UsageError, match="is damaged"):
            LOADERS[name](folder)


def test_a_model_that_cannot_be_adapted_is_refused_before_any_audio_is_read(models, tmp_path):
    (tmp_path / "a.wav").touch()  # had it been read, there would be "no correct speech"
    with pytest.raises(UsageError, match="Gaussian mixtures"):
        voxgauge.adapt_model(voxgauge.load_corpus(tmp_path), voxgauge.load_model(models / "sgmm"))


@pytest.fixture
def archive(tmp_path):
    path = tmp_path / "features.1of1.h5"
    write_archive(path, Imported(2), [Stored(name, np.ones((3, 2), np.float32), 0.03) for name in "ab"])
    return path


@pytest.mark.parametrize("index", [[], {"a": [0, 3, 1, ""], "b": [3, 7, 1, ""]}, {"a": [0, 3, 1, ""], "b": [3]}])
def test_an_index_that_disagrees_with_the_frames_is_refused(archive, index):
    with h5py.File(archive, "r+") as file:
        del file["index"]
        file["index"] = np.frombuffer(json.dumps(index).encode(), np.uint8)
    with pytest.raises(UsageError, match="is damaged"):
        FeatureArchive(archive.parent)


def test_a_newer_archive_and_one_cut_short_are_refused(archive):
    with h5py.File(archive, "r+") as file:
        file.attrs["format_version"] = 99
    content = archive.read_bytes()
    with pytest.raises(UsageError, match="newer voxgauge"):
        FeatureArchive(archive.parent)
    archive.unlink()
    archive.write_bytes(content[:-99])
    with pytest.raises(UsageError, match="is damaged"):
        FeatureArchive(archive.parent)


def test_damaged_frames_are_named_and_never_used(command, tmp_path):
    call = DEMO / "rabbit.flac", "--model", "english-gmm"
    assert command("features", "compute", call[0], "features", *call[1:]).status == 0
    with h5py.File(tmp_path / "features/features.1of1.h5", "r+") as file:
        file["frames"][20:120] = 0
    finished = command("align", *call, "--features", "features")
    assert finished.out == command("align", *call).out and "damaged where it holds rabbit" in finished.err
    assert command("features", "export", "features", "a.ark").status == 2
