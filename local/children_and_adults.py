"""List four recordings of each child under 10 and each adult of speechocean762 in OUT, as a stand-in for toddlers.

usage: children_and_adults.py CORPUS OUT
"""

import os
from pathlib import Path

from voxgauge import Outputs, is_audio_name, run_script, write_table


def main(corpus: Path, out: Path) -> None:
    rows = []
    for part in "train", "test":
        for speaker, age in map(str.split, (corpus / part / "spk2age").read_text(encoding="utf-8").splitlines()):
            files = sorted(
                path for path in (corpus / f"WAVE/SPEAKER{speaker}").iterdir() if is_audio_name(path.name)
            )
            if not 10 <= int(age) < 18:
                rows += [(os.path.abspath(x), speaker, "child" if int(age) < 10 else "adult") for x in files[::5]]
    write_table(("file", "speaker", "label"), rows, Outputs([out]))


if __name__ == "__main__":
    run_script(main, __doc__)
