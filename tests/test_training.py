import json
import shutil

import numpy as np
import pytest
import scipy.special
import scipy.stats
from support import read_rows, record

import voxgauge
from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.features.frontend import Imported
from voxgauge.model import BUNDLED
from voxgauge.training.update import Statistics, split, update

TONES = {"ɑ̃": 400, "t͡ʃ": 900, "ŋ": 1800, "i˥": 3200}
WORDS = {"ancha": ["ɑ̃", "t͡ʃ", "ɑ̃"], "ngí": ["ŋ", "i˥"], "chíng": ["t͡ʃ", "i˥", "ŋ"], "ang": ["ɑ̃", "ŋ"]}


@pytest.fixture(scope="module")
def whistled(tmp_path_factory):
    """A language of tones, so that every boundary is known."""
    folder, random = tmp_path_factory.mktemp("whistled"), np.random.default_rng(0)
    (folder / "lexicon.dict").write_text(
        "".join(f"{w} {' '.join(p)}\n" for w, p in WORDS.items()), encoding="utf-8"
    )
    truth = {}
    for index in range(90):
        words, parts, name = random.choice(list(WORDS), 4), [np.zeros(3000)], f"speaker{index % 3}/take{index}"
        for word in words:
            for phone in WORDS[word]:
                truth.setdefault(name, []).append(sum(map(len, parts)) / 16000)
                pitch = TONES[phone] * random.uniform(0.95, 1.05)
                parts.append(0.3 * np.sin(2 * np.pi * pitch * np.arange(random.integers(1200, 3500)) / 16000))
            parts.append(np.zeros(random.integers(1500, 4000)))
        samples = np.concatenate(parts)
        record(folder / f"audio/{name}.wav", samples + random.normal(0, 0.01, len(samples)), text=" ".join(words))
    return folder, truth


def train(folder, **options):
    corpus, language = voxgauge.load_corpus(folder / "audio"), voxgauge.load_language(folder / "lexicon.dict")
    return voxgauge.train_monophones(corpus, language, gaussians_per_state=2, iterations=8, **options).model


def test_a_flat_start_finds_the_true_boundaries_of_an_ipa_language(whistled):
    folder, truth = whistled
    alignments = voxgauge.align_corpus(voxgauge.load_corpus(folder / "audio"), train(folder))
    errors = [np.subtract([p.start for p in a.tiers()["phones"]], truth[a.utterance.name]) for a in alignments]
    assert np.mean(np.abs(np.concatenate(errors)) < 0.055) > 0.98


def test_the_model_depends_on_neither_jobs_nor_memory(whistled):
    one, other = train(whistled[0], jobs=1), train(whistled[0], jobs=3, memory_mb=0)
    assert np.array_equal(one.bands[0].emissions.means, other.bands[0].emissions.means)


def test_a_scorer_fitted_without_ratings_flags_a_wrong_word(command, whistled, tmp_path):
    audio = whistled[0] / "audio"
    command(
        "train", "mono", audio, whistled[0] / "lexicon.dict", "mono", "--gaussians-per-state", 2, "--iterations", 8
    )
    assert command("train", "scorer", audio, "mono", "final").status == 0
    said = (audio / "speaker0/take0.txt").read_text(encoding="utf-8").split()
    expected = [*said[:3], "ancha" if said[3] != "ancha" else "ngí"]
    rows = command("score", audio / "speaker0/take0.wav", " ".join(expected), "--model", "final").rows
    assert {row["word_index"] for row in rows if row["verdict"] != "correct"} == {"3"}
    stored = b"".join(path.read_bytes() for path in (tmp_path / "final").iterdir())
    assert not any(secret in stored for secret in (b"speaker0", b"take0", b"whistled", str(tmp_path).encode()))


def test_a_model_trains_on_imported_features_and_asks_for_them(command, whistled, tmp_path):
    audio = whistled[0] / "audio"
    command("features", "compute", audio, "ours")
    command("features", "export", "ours", "feats.ark")
    command("features", "import", "feats.ark", "theirs")
    command(
        "train", "mono", audio, whistled[0] / "lexicon.dict", "mono", "--features", "theirs", "--iterations", 4
    )
    assert command("align", audio, "--model", "mono", "--features", "theirs").status == 0
    assert command("align", audio, "--model", "mono", "--out", "a.tsv").status == 1
    assert "imported features" in read_rows(tmp_path / "a.tsv.failed.tsv")[0]["cause"]


def random_mixtures(random, states=3, components=5, dimension=7):
    means = random.normal(size=(states, components, dimension))
    parameters = random.dirichlet([3] * components, states), means, random.uniform(0.5, 2, means.shape)
    return GaussianMixtures(Imported(dimension), Topology.untied(states, 1), *(a.astype("f") for a in parameters))


def test_accumulated_sums_match_their_definition():
    random = np.random.default_rng(0)
    model, frames = random_mixtures(random), random.normal(size=(500, 7)).astype("f")
    states = random.integers(3, size=500).astype(np.int32)
    densities = scipy.stats.norm.logpdf(frames[:, None], model.means[states], np.sqrt(model.variances[states]))
    joint = densities.sum(axis=2) + np.log(model.weights[states])
    terms = np.column_stack([frames, frames**2, np.ones(500)])
    truth = np.einsum("ts,tc,td->scd", np.eye(3)[states], scipy.special.softmax(joint, axis=1), terms)
    sums, log_likelihood = model.accumulate(frames, states)
    np.testing.assert_allclose(sums, truth, atol=2e-3)
    assert log_likelihood == pytest.approx(scipy.special.logsumexp(joint, axis=1).sum(), abs=0.05)


def test_splitting_and_updating_recover_a_known_mixture():
    random = np.random.default_rng(0)
    frames = np.concatenate([random.normal(-3, 1, (3000, 2)), random.normal(3, 0.5, (1000, 2))]).astype("f")
    model, states = random_mixtures(random, 1, 1, 2), np.zeros(4000, np.int32)
    for _ in range(40):
        statistics = Statistics(model.accumulate(frames, states)[0], np.array([400.0]), 0.0)
        model = split(update(model, statistics), statistics.state_frames, np.array([2]))
    order = model.means[0, :, 0].argsort()
    np.testing.assert_allclose(model.weights[0, order], [0.75, 0.25], atol=0.01)
    np.testing.assert_allclose(model.means[0, order], [[-3, -3], [3, 3]], atol=0.06)
    np.testing.assert_allclose(model.variances[0, order], [[1, 1], [0.25, 0.25]], atol=0.06)
    assert model.topology.stay_probabilities[0, 0] == pytest.approx(0.9, abs=0.01)


def test_the_bundled_model_is_small_and_survives_saving(english, tmp_path):
    assert sum(path.stat().st_size for path in (BUNDLED / "english").iterdir()) < 15e6
    voxgauge.save_model(english, tmp_path / "copy")
    copy = voxgauge.load_model(tmp_path / "copy")
    assert copy.language.lexicon.lines == english.language.lexicon.lines
    for ours, theirs in zip(english.bands, copy.bands, strict=True):
        assert ours.emissions.front_end == theirs.emissions.front_end
        assert np.array_equal(ours.emissions.network.layers[3], theirs.emissions.network.layers[3])
        assert np.array_equal(ours.scorer.layers[0], theirs.scorer.layers[0])


@pytest.mark.parametrize(
    ("fault", "message"), [("newer", "newer voxgauge"), ("cut", "damaged"), ("phones", "damaged")]
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, fault, message):
    folder = shutil.copytree(BUNDLED / "english", tmp_path / "model")
    description = json.loads((folder / "model.json").read_text())
    description |= {"newer": {"format_version": 99}, "phones": {"phones": ["sil", "A"]}}.get(fault, {})
    (folder / "model.json").write_text(json.dumps(description))
    if fault == "cut":
        (folder / "parameters.h5").write_bytes((folder / "parameters.h5").read_bytes()[:100_000])
    with pytest.raises(voxgauge.UsageError, match=message):
        voxgauge.load_model(folder)
