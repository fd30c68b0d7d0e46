"""Try to tell who spoke after the McAdams transform, and write the rates to OUT.

Each recording is another person's. Its first half is the attacker's sample of that voice, and its second half is
to be identified, by the nearest sample. Both come from one session, which favours the attacker.

usage: identify_speakers.py INPUT OUT
"""

from pathlib import Path

import numpy as np

from voxgauge import (
    Outputs,
    load_corpus,
    mcadams_samples,
    measure_samples,
    read_audio,
    run_script,
    spread,
    with_interval,
    write_table,
)

ALPHA = 0.8
ATTACKS = {
    "no transform": ("sample", "probe"),
    "does not know of it": ("sample", "changed probe"),
    "knows, and transforms the samples too": ("changed sample", "changed probe"),
    "knows, and inverts it": ("sample", "restored probe"),
}


def described(samples: np.ndarray, rate: int) -> dict[str, list[float]]:
    """The mean cepstrum, and last the pitch."""
    versions = dict(zip(("sample", "probe"), ((half, rate) for half in np.array_split(samples, 2))))
    versions |= {f"changed {name}": mcadams_samples(*half, ALPHA) for name, half in versions.items()}
    versions["restored probe"] = mcadams_samples(*versions["changed probe"], 1 / ALPHA)
    measures = {name: measure_samples(*half, "mfcc,voice") for name, half in versions.items()}
    return {
        name: [*(own[f"mfcc_{k}_mean"] or 0 for k in range(1, 13)), np.log(own["f0_median"] or 150)]
        for name, own in measures.items()
    }


def main(source: Path, out: Path) -> None:
    utterances = load_corpus(source, transcripts=False).utterances
    found = list(spread(lambda u: described((audio := read_audio(u)).samples, audio.rate), utterances))
    rows = []
    for attack, versions in ATTACKS.items():
        for evidence, pitch_weight in ("spectrum", 0), ("spectrum and pitch", 3):
            sides = (np.array([own[name] for own in found]) for name in versions)
            samples, probes = ((x - x.mean(axis=0)) / x.std(axis=0) * [*[1] * 12, pitch_weight] for x in sides)
            right = np.linalg.norm(probes[:, None] - samples, axis=2).argmin(axis=1) == np.arange(len(found))
            figure = with_interval(lambda i: right[i].mean(), [u.name for u in utterances])  # noqa: B023
            rows.append((attack, evidence, len(found), *figure, round(1 / len(found), 4)))
    write_table(("attacker", "evidence", "speakers", "identified", "low", "high", "chance"), rows, Outputs([out]))


if __name__ == "__main__":
    run_script(main, __doc__)
