"""Import the Czech lines of Fish Fillets NG, split by speaker and by scene.

CORPUS holds the recordings and text.tsv. Writes the data directories OUT/all, OUT/m and OUT/v (the two voices),
and OUT/tuning and OUT/test (every other scene, with the scene as the speaker). OUT/lines.tsv has each line's
modality.

usage: czech_dialogue.py CORPUS OUT
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

from voxgauge import Outputs, load_corpus, read_labels, run_script, write_data_directory, write_table


def main(corpus: Path, out: Path) -> None:
    loaded, modalities = load_corpus(corpus / "text.tsv"), read_labels(corpus / "text.tsv", "modality")
    if loaded.failures:
        sys.exit(str(loaded.failures[0]))
    lines = loaded.utterances
    scenes = {line.name: line.name.partition("_")[0] for line in lines}
    for_tuning = set(sorted(set(scenes.values()))[::2])
    write_data_directory(lines, out / "all")
    for voice in "mv":
        write_data_directory([line for line in lines if line.speaker == voice], out / voice)
    for part in "tuning", "test":
        mine = (line for line in lines if (scenes[line.name] in for_tuning) == (part == "tuning"))
        write_data_directory([replace(line, speaker=scenes[line.name]) for line in mine], out / part)
    rows = (
        (
            os.path.abspath(u.recording.source),
            u.text,
            u.speaker,
            modalities[u.name],
            scene,
            int(scene in for_tuning),
        )
        for u, scene in zip(lines, scenes.values())
    )
    write_table(("file", "text", "speaker", "modality", "scene", "tuning"), rows, Outputs([out / "lines.tsv"]))


if __name__ == "__main__":
    run_script(main, __doc__)
