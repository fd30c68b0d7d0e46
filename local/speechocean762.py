"""Import speechocean762 as OUT/train and OUT/test, with the experts' marks in OUT/{train,test}_ratings.tsv.

OUT/adults and OUT/children are the training speakers of 18 or more, and the younger ones.

usage: speechocean762.py CORPUS OUT
"""

import json
import sys
from pathlib import Path

from voxgauge import Outputs, Recording, Utterance, is_audio_name, run_script, write_data_directory, write_table

GRADES = ("word_accuracy", "word_stress", "utterance_accuracy", "utterance_fluency", "utterance_prosody")


def read_pairs(path: Path) -> dict[str, str]:
    return dict(line.split(maxsplit=1) for line in path.read_text(encoding="utf-8").splitlines() if line.strip())


def main(corpus: Path, out: Path) -> None:
    places = [corpus / "resource/scores.json", corpus / "scores.json"]
    if not (found := [path for path in places if path.exists()]):
        sys.exit(f"{corpus} has no resource/scores.json.\n  Give the top folder of speechocean762.")
    scores = json.loads(found[0].read_bytes())
    expected = read_pairs(corpus / "resource/text-phone")
    audio = {path.stem: path for path in (corpus / "WAVE").rglob("*") if is_audio_name(path.name)}
    for part in "train", "test":
        speakers, paths = read_pairs(corpus / part / "utt2spk"), read_pairs(corpus / part / "wav.scp")
        ages = read_pairs(corpus / part / "spk2age")
        groups = {speaker: "children" if int(age) < 18 else "adults" for speaker, age in ages.items()}
        utterances, ratings = [], []
        for name, text in read_pairs(corpus / part / "text").items():
            words = [expected[f"{name}.{index}"].split() for index in range(len(text.split()))]
            phones = tuple(tuple(phone.partition("_")[0] for phone in word) for word in words)
            recording = Recording(name, str(audio.get(name, corpus / paths[name])))
            speaker = speakers[name].strip()
            utterances.append(Utterance(name, recording, text, speaker, phones=phones))
            for index, word in enumerate(scores[name]["words"]):
                grades = (
                    word["accuracy"],
                    word["stress"],
                    *(scores[name][x] for x in ("accuracy", "fluency", "prosodic")),
                )
                for position, pair in enumerate(zip(phones[index], word["phones-accuracy"], strict=True)):
                    ratings.append((name, speaker, index, position, *pair, groups[speaker], *grades))
        write_data_directory(utterances, out / part)
        for group in ("adults", "children") if part == "train" else ():
            write_data_directory([u for u in utterances if groups[str(u.speaker)] == group], out / group)
        columns = "utt", "speaker", "word_index", "phone_index", "phone", "rating", "age_group"
        write_table((*columns, *GRADES), ratings, Outputs([out / f"{part}_ratings.tsv"]))


if __name__ == "__main__":
    run_script(main, __doc__)
