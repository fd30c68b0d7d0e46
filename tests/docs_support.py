"""The manual's commands, and a small folder with every file that they name."""

import re
import shlex
import shutil
from pathlib import Path

import mido
import numpy as np
import openpyxl
from cries import cry
from onset_support import trial, vowel, write
from support import DEMO, TINY, demo_samples, encode, read_rows
from vowels import vowel as sustained
from voxgauge.cli import main

import voxgauge
from voxgauge.model import BUNDLED

PROGRAMS = {
    "chronset tune": "onsets tune",
    "chronset": "onsets mark",
    "pv-score": "score",
    "voxgauge": "",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def arguments_of(line):
    """Return the words after `voxgauge` that do what this line does, or None if it calls another program."""
    for program, command in PROGRAMS.items():
        if line.startswith(f"{program} "):
            return shlex.split(command + line.removeprefix(program), comments=True)
    return None


def calls(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [arguments for line in lines if (arguments := arguments_of(line.strip()))]


def expanded(arguments):
    """As a shell would: `*` matches files, except in a pattern, which the manual quotes."""
    return [
        str(x)
        for word in arguments
        for x in ("*" in word and "{" not in word and sorted(Path().glob(word))) or [word]
    ]


def _table(path, header, rows):
    rows = [header.split(), *rows]
    if path.suffix != ".xlsx":
        separator = "," if path.suffix == ".csv" else "\t"
        path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
        return
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def _phone_recording(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    encode(path, samples, 16000, "ipod", "aac")


def _word(name, index):
    """One word of a demo sentence, in a pause."""
    samples = demo_samples(name)
    start, end, _ = (
        voxgauge.align_samples(samples, 16000, (DEMO / f"{name}.txt").read_text()).words[index].interval
    )
    return trial((0.3, samples[int(16000 * start) : int(16000 * end)]), seconds=0.6 + end - start, level=3e-4)


def _pupils(folder):
    shutil.copytree(DEMO, folder / "demo/recordings")
    shutil.copy(DEMO / "wabbit.flac", folder / "ana.flac")
    _phone_recording(folder / "ana.m4a", demo_samples("wabbit"))
    rows = []
    for name, text, pupil, week in [
        ("wabbit", "The rabbit is red.", "ana", 1),
        ("poon", "I need a spoon.", "ben", 1),
        ("rabbit", "The rabbit is red.", "ana", 2),
    ]:
        write(folder / f"class3/{pupil}/{week}/{name}.wav", demo_samples(name)).with_suffix(".txt").write_text(
            text
        )
        _phone_recording(folder / f"readings/{pupil}_{week}.m4a", demo_samples(name))
        rows.append([f"readings/{pupil}_{week}.m4a", text, pupil.title(), week])
    _table(folder / "class.xlsx", "file text speaker session", rows)


def _word_lists(folder):
    words = {"sheep": _word("sheep", 0), "rabbit": _word("rabbit", 1), "spoon": _word("poon", 3)}
    _table(folder / "words.xlsx", "word IPA", [["sheep"], ["rabbit"], ["spoon", "spun"]])
    for path in "session.m4a", "clients/ana/03-02.m4a", "clients/ana/03-09.m4a":
        _phone_recording(folder / path, np.concatenate(list(words.values())))
    for text, samples in words.items():
        for take, path in enumerate(["examples", "examples", "examples", "more", "new"]):
            write(
                folder / f"{path}/{text}/{'ben' if take == 1 else 'ana'}_{take}.wav", samples, 15000 + 500 * take
            )
        for path in "ana", "ana_next_week", "today":
            write(folder / f"{path}/{text}/1.wav", samples).with_suffix(".txt").write_text(text)


def _experiment(folder):
    """Twenty trials, the least that can be tuned to, whose onsets are known."""
    names, onsets = [f"p07_{k:03}.wav" for k in range(20)], 300 + 15 * np.arange(20)
    trials = [trial((ms / 1000, vowel()), seconds=1.2, seed=ms) for ms in onsets]
    for name, samples in zip(names, trials):
        write(folder / "trials" / name, samples), write(folder / "recordings" / name, samples)
    rows = [[f"trials/{name}", "p07", "sheep", "related", 0.1] for name in names]
    _table(folder / "trials.csv", "file participant word condition picture_onset", rows)
    _table(folder / "p07.csv", "file", [[f"recordings/{name}"] for name in names])
    for table in "marks.csv", "onsets.reviewed.tsv":
        _table(folder / table, "file onset_ms", [[f"trials/{name}", ms] for name, ms in zip(names, onsets)])
    _table(folder / "marks.tsv", "file onset_ms", zip(names, onsets))
    write(folder / "session.wav", np.concatenate(trials[:3]))
    _table(folder / "log.csv", "trial picture_onset", [[1, 0.1], [2, 1.3], [3, 2.5]])


def _corpus(folder):
    rows = [row for row in read_rows(TINY) if int(row["file"][-7:-5]) < 4]
    (folder / "corpus").mkdir()
    for row in rows:
        Path(shutil.copy(TINY.with_name(row["file"]), folder / "corpus")).with_suffix(".txt").write_text(
            row["text"]
        )
    _table(
        folder / "corpus.tsv",
        "file speaker text",
        [[f"corpus/{x['file']}", x["speaker"], x["text"]] for x in rows],
    )
    (folder / "more_sentences.txt").write_text("The rabbit is red.\nI need a spoon.\n")
    (folder / "INPUT").symlink_to("class3")
    (folder / "aligner").symlink_to(BUNDLED / "english-gmm")
    english = voxgauge.load_language("english")
    words = sorted({word for row in rows for word in re.findall("[a-z]+", row["text"].lower())})
    lines = [f"{word} {' '.join(english.pronunciations[word][0].phones)}\n" for word in words]
    (folder / "lexicon.txt").write_text("".join(lines))


def _study(folder):
    """Five people with each label, the least that can be screened."""
    rows = []
    for k in range(10):
        write(
            folder / f"vowels/p{k:02}.wav", sustained(100 + 9 * k, 0.003 + 0.02 * (k % 2), seconds=0.6, seed=k)[0]
        )
        rows.append(
            [f"vowels/p{k:02}.wav", f"p{k:02}", ["healthy", "dysphonia"][k % 2], 40 + 7 * k % 10, "fm"[k // 5]]
        )
    _table(folder / "study.csv", "file speaker label age sex", rows)
    _phone_recording(folder / "night.m4a", trial())
    write(folder / "cries/1.wav", cry("rising", 0)[0])
    notes = [mido.Message("note_on", note=note, time=240) for note in [60, 62, 64, 65] * 3]
    mido.MidiFile(tracks=[mido.MidiTrack(notes)]).save(folder / "tune.mid")


def _saved_from_reports(folder):
    """The tables that a reader would correct in a page, and save."""
    saved = {"scores.corrected.tsv": ["ana"]}
    saved |= {f"clients/ana/{day}.tsv": [f"clients/ana/{day}.m4a", "words.xlsx"] for day in ("03-02", "03-09")}
    for table, inputs in saved.items():
        arguments = ["score", *(str(folder / x) for x in inputs), "--out", str(folder / table)]
        assert main.run(main.app, "voxgauge", arguments) == 0


def build_folder(folder):
    for part in _pupils, _word_lists, _experiment, _corpus, _study, _saved_from_reports:
        part(folder)
    return folder
