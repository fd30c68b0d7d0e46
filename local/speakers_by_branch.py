"""Name each recording's speaker from each branch of WavRx, untrained and as MODEL pools it, and write the rates.

As in Zhu's thesis, linear discriminants learn from a few recordings of each speaker and are tested on the rest.

usage: speakers_by_branch.py INPUT MODEL OUT
"""

import itertools
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from voxgauge import (
    Outputs,
    load_corpus,
    load_wavrx,
    measure_samples,
    read_audio,
    run_script,
    spread,
    with_interval,
    write_table,
)

EACH, KNOWN, SECONDS = 9, 3, 2.5
BRANCHES = {"temporal": "wavrx_temporal", "dynamics": "wavrx_dynamics", "both": "wavrx"}


def main(source: Path, model: Path, out: Path) -> None:
    utterances = sorted(load_corpus(source).utterances, key=lambda own: str(own.speaker))
    chosen = [
        own
        for _, group in itertools.groupby(utterances, lambda x: x.speaker)
        for own in list(enumerate(group))[:EACH]
    ]
    is_known, speakers = np.array([k < KNOWN for k, _ in chosen]), np.array([own.speaker for _, own in chosen])
    clips = [((audio := read_audio(own)).samples[: round(SECONDS * audio.rate)], audio.rate) for _, own in chosen]
    rows = []
    for pooling, wavrx in ("plain", load_wavrx()), ("trained", load_wavrx(model)):
        found = list(spread(lambda clip: measure_samples(*clip, "wavrx", wavrx=wavrx), clips))  # noqa: B023
        for branch, prefix in BRANCHES.items():
            values = np.array([[value for name, value in own.items() if name.startswith(prefix)] for own in found])
            # All the components of so few rows lose nothing, and spare a covariance of thousands of columns.
            steps = StandardScaler(), PCA(), LinearDiscriminantAnalysis("lsqr", 0.5)
            right = (
                make_pipeline(*steps).fit(values[is_known], speakers[is_known]).predict(values[~is_known])
                == speakers[~is_known]
            )
            figure = with_interval(lambda i: right[i].mean(), speakers[~is_known].tolist())  # noqa: B023
            rows.append((pooling, branch, len(right), *figure, round(1 / len(set(speakers)), 4)))
    write_table(("pooling", "branch", "trials", "identified", "low", "high", "chance"), rows, Outputs([out]))


if __name__ == "__main__":
    run_script(main, __doc__)
