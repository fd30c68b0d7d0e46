"""Import every part of LibriSpeech under CORPUS as the data directory OUT. Its dev and test parts are left out.

usage: librispeech.py CORPUS OUT
"""

import sys
from pathlib import Path

from voxgauge import Recording, Utterance, is_audio_name, run_script, write_data_directory


def main(corpus: Path, out: Path) -> None:
    utterances = []
    for transcript in sorted(corpus.rglob("*.trans.txt")):
        if transcript.relative_to(corpus).parts[-4:-3] and transcript.parts[-4].startswith(("dev-", "test-")):
            continue
        audio = {path.stem: path for path in transcript.parent.iterdir() if is_audio_name(path.name)}
        for line in transcript.read_text(encoding="utf-8").splitlines():
            name, text = line.split(maxsplit=1)
            recording = Recording(name, str(audio.get(name, transcript.with_name(f"{name}.flac"))))
            utterances.append(Utterance(name, recording, text, "libri-" + name.partition("-")[0]))
    if not utterances:
        sys.exit(f"{corpus} holds no .trans.txt file.\n  Give the LibriSpeech folder, or one of its parts.")
    write_data_directory(utterances, out)


if __name__ == "__main__":
    run_script(main, __doc__)
