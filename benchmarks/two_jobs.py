"""Time one job beside two on ten copies of a corpus, where start-up no longer counts.

usage: two_jobs.py CORPUS MODEL
"""

import tempfile
from dataclasses import replace
from pathlib import Path

from timing import BIN, print_header, print_row, run_once

from voxgauge import Recording, load_corpus, run_script, write_data_directory


def main(corpus: Path, model: Path) -> None:
    copies = [
        replace(u, name=f"{n}-{u.name}", recording=Recording(f"{n}-{u.recording.name}", u.recording.source))
        for n in range(10)
        for u in load_corpus(corpus).utterances
    ]
    print_header("Command", "Wall s, 1 job", "Wall s, 2 jobs", "Gain", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        write_data_directory(copies, data := Path(folder, "data"))
        for name in "features compute", "align", "score":
            costs = []
            for jobs in 1, 2:
                out = [Path(folder, f"f{jobs}")] if " " in name else ["--out", Path(folder, f"{name}{jobs}.tsv")]
                costs.append(
                    run_once([BIN / "voxgauge", *name.split(), data, *out, "--model", model, "--jobs", jobs])
                )
            one, two = costs
            print_row(
                name, one.wall_seconds, two.wall_seconds, one.wall_seconds / two.wall_seconds, round(two.peak_mb)
            )


if __name__ == "__main__":
    run_script(main, __doc__)
