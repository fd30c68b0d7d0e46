"""Damaged and newer models and archives are refused by name, before any kernel sees them."""

import json
import shutil

import h5py
import numpy as np
import pytest
from support import DEMO

import voxgauge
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
}
GONE = object()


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
    for name, load in LOADERS.items():
        load(folder / name)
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
