import functools

import numpy as np
import pytest
import scipy.stats
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import DEMO

from voxgauge.metrics.bootstrap import with_interval
from voxgauge.metrics.detection import det_curve, equal_error_rate
from voxgauge.metrics.edits import count_edits


def test_the_equal_error_rate_of_two_normals_is_known():
    random, is_correct = np.random.default_rng(0), np.arange(200_000) % 5 > 0
    scores = random.normal(2.0 * is_correct)
    assert equal_error_rate(scores, is_correct=is_correct) == pytest.approx(scipy.stats.norm.cdf(-1), abs=0.003)
    assert equal_error_rate(0 * scores, is_correct=is_correct) == 0.5


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans())))
def test_the_det_curve_matches_scikit_learn_with_ties(trials):
    scores, is_correct = map(np.array, zip((1, True), (1, False), *trials))
    accepts, hits, _ = sklearn.metrics.roc_curve(is_correct, scores, drop_intermediate=False)
    np.testing.assert_allclose(det_curve(scores, is_correct=is_correct), [accepts, 1 - hits])


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_edit_counts_add_up_to_the_recursive_distance(a, b):
    @functools.cache
    def distance(x, y):
        if not x or not y:
            return len(x + y)
        return min(distance(x[1:], y) + 1, distance(x, y[1:]) + 1, distance(x[1:], y[1:]) + (x[0] != y[0]))

    substituted, deleted, inserted = count_edits(a, b)
    assert substituted + deleted + inserted == distance(a, b) and deleted - inserted == len(a) - len(b)


def test_the_interval_is_as_wide_as_the_speakers_differ_however_much_each_says():
    means = np.random.default_rng(0).normal(size=50)
    values = np.repeat(means, 40)
    _, low, high = with_interval(lambda i: values[i].mean(), np.repeat(np.arange(50).astype(str), 40))
    assert high - low == pytest.approx(2 * 1.96 * means.std() / np.sqrt(50), rel=0.15)


def test_evaluate_scores_pairs_rows_by_place_and_draws_a_plot(command, tmp_path):
    scores, ratings = [0.9, 0.2, 0.7, 0.4, 0.6], [2, 0, 1.5, 2, 0.5, 2]
    for name, values in ("score", scores), ("rating", ratings):
        rows = "".join(
            f"007;0;{index};{str(value).replace('.', ',')}\n" for index, value in list(enumerate(values))[::-1]
        )
        (tmp_path / f"{name}.csv").write_text(f"utt;word_index;phone_index;{name}\n{rows}")
    rows = command("evaluate", "scores", "score.csv", "rating.csv", "--plot", "det.png").rows
    figures = {row["figure"]: float(row["value"]) for row in rows}
    assert figures["correlation"] == pytest.approx(scipy.stats.pearsonr(scores, ratings[:5])[0], abs=1e-4)
    assert figures["mse"] == pytest.approx(sklearn.metrics.mean_squared_error(ratings[:5], 2 * np.array(scores)))
    assert figures["eer"] == pytest.approx(1 / 3, abs=1e-4) and rows[0]["unscored"] == "1"
    assert Image.open(tmp_path / "det.png").width > 400


def test_evaluate_boundaries_counts_known_shifts(command, tmp_path):
    header = "utt\ttier\tlabel\tstart\tend\n"
    (tmp_path / "truth.tsv").write_text(
        header + "a\twords\tred\t0.1\t0.5\na\twords\tand\t0.5\t0.6\na\twords\tsun\t0.6\t1\n"
    )
    (tmp_path / "found.tsv").write_text(header + "a\twords\tRED\t0.11\t0.52\na\twords\tsun\t0.64\t1.2\n")
    rows = command("evaluate", "boundaries", "found.tsv", "truth.tsv").rows
    assert [float(row["value"]) for row in rows] == [0.25, 0.5, 0.75, 0.75, 67.5] and rows[0]["unpaired"] == "2"


def test_best_phones_and_confusion_networks_give_the_same_error_rate(command, tmp_path):
    command("phones", "recognize", DEMO, "--out", "best.tsv")
    command("phones", "network", DEMO, "--out", "network.tsv", "--plot", "plots")
    best, network = (command("evaluate", "phones", table, DEMO).rows for table in ("best.tsv", "network.tsv"))
    assert best == network and 0 < float(best[0]["error_rate"]) < 0.6
    assert len(list(tmp_path.glob("plots/*.png"))) == 6
