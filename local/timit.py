"""Import TIMIT as OUT/all, with its marked word and phone boundaries in OUT/reference.tsv.

The two sentences that every speaker reads, SA1 and SA2, are left out as is the custom. Phones are folded to
CMUdict's, and a closure joins the stop that follows it.

usage: timit.py CORPUS OUT
"""

import sys
from pathlib import Path

from voxgauge import (
    Interval,
    Outputs,
    Recording,
    Utterance,
    is_audio_name,
    run_script,
    write_data_directory,
    write_table,
)

RATE = 16000
FOLDED = {
    "ax": "ah",
    "ax-h": "ah",
    "axr": "er",
    "ix": "ih",
    "ux": "uw",
    "hv": "hh",
    "dx": "t",
    "el": "l",
    "em": "m",
    "en": "n",
    "nx": "n",
    "eng": "ng",
}
RELEASES = {"bcl": ["b"], "dcl": ["d", "jh"], "gcl": ["g"], "pcl": ["p"], "tcl": ["t", "ch"], "kcl": ["k"]}


def read_labels(path: Path) -> list[Interval]:
    lines = (line.split() for line in path.read_text(encoding="ascii").splitlines() if line.strip())
    return [Interval(int(start) / RATE, int(end) / RATE, label) for start, end, label in lines]


def fold(phones: list[Interval]) -> list[Interval]:
    folded: list[Interval] = []
    for before, phone in zip([phones[0], *phones], phones):
        if phone.label in RELEASES.get(before.label, []):
            folded[-1] = Interval(before.start, phone.end, phone.label.upper())
        elif phone.label not in ("h#", "pau", "epi", "q"):
            label = RELEASES.get(phone.label, [FOLDED.get(phone.label, phone.label)])[0]
            folded.append(phone._replace(label=label.upper()))
    return folded


def main(corpus: Path, out: Path) -> None:
    utterances, reference = [], []
    for labels in sorted(corpus.rglob("*")):
        if labels.suffix.lower() != ".wrd" or labels.stem.lower().startswith("sa"):
            continue
        files = {path.suffix.lower(): path for path in sorted(labels.parent.glob(labels.stem + ".*"))}
        audio = next((path for path in files.values() if is_audio_name(path.name)), labels.with_suffix(".WAV"))
        speaker = labels.parent.name.lower().rpartition("-")[2]
        name, words = f"{speaker}-{labels.stem.lower()}", read_labels(labels)
        utterances.append(
            Utterance(name, Recording(name, str(audio)), " ".join(word.label for word in words), speaker)
        )
        for tier, intervals in ("words", words), ("phones", fold(read_labels(files[".phn"]))):
            reference += [(name, speaker, tier, label, start, end) for start, end, label in intervals]
    if not utterances:
        sys.exit(f"{corpus} holds no .wrd file.\n  Give the TIMIT folder, or its TEST part.")
    write_data_directory(utterances, out / "all")
    write_table(("utt", "speaker", "tier", "label", "start", "end"), reference, Outputs([out / "reference.tsv"]))


if __name__ == "__main__":
    run_script(main, __doc__)
