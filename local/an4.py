"""Import AN4 as OUT/train and OUT/test.

usage: an4.py CORPUS OUT
"""

import re
from pathlib import Path

from voxgauge import Recording, Utterance, is_audio_name, run_script, write_data_directory


def main(corpus: Path, out: Path) -> None:
    audio = {path.stem: path for path in (corpus / "wav").rglob("*") if is_audio_name(path.name)}
    for part in "train", "test":
        utterances = []
        for line in (corpus / f"etc/an4_{part}.transcription").read_text(encoding="utf-8").splitlines():
            if found := re.fullmatch(r"(.*)\((.*)\)\s*", line):
                name, text = found[2], re.sub(r"</?s>|\(\d\)", "", found[1])
                recording = Recording(name, str(audio.get(name, corpus / f"wav/{name}.sph")))
                utterances.append(Utterance(name, recording, text, "an4-" + name.split("-")[1]))
        write_data_directory(utterances, out / part)


if __name__ == "__main__":
    run_script(main, __doc__)
