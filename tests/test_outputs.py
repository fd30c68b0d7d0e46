"""The writers, and the safe defaults."""

import json
import socket

import pytest
from praatio import textgrid
from support import DEMO, SENTENCE, read_rows, record

from voxgauge import load_corpus
from voxgauge.alignment import COLUMNS, align_corpus
from voxgauge.reports.outputs import Outputs, write_results

PROMISED = "utt word_index word phone_index phone start end score verdict heard inserted note"


def test_every_format_holds_the_same_result(command, tmp_path):
    outs = [part for name in ("a.tsv", "a.csv", "a.json", "a.ctm", "grids") for part in ("--out", name)]
    assert command("score", DEMO, *outs).status == 0
    rows, records = read_rows(tmp_path / "a.tsv"), json.loads((tmp_path / "a.json").read_text())
    assert " ".join(rows[0]).startswith(PROMISED)
    assert rows == read_rows(tmp_path / "a.csv") == command("score", DEMO).rows
    assert rows == [{key: "" if value is None else str(value) for key, value in row.items()} for row in records]
    ctm = [line.split() for line in (tmp_path / "a.ctm").read_text().splitlines()]
    assert [(c[0], float(c[2]), c[4]) for c in ctm] == [(r["utt"], r["start"], r["phone"]) for r in records]
    grid = textgrid.openTextgrid(str(tmp_path / "grids/wabbit.TextGrid"), False)
    expected = [(r["start"], r["end"], r["phone"]) for r in records if r["utt"] == "wabbit"]
    assert [tuple(entry) for entry in grid.getTier("phones").entries] == expected


def test_segments_share_their_recordings_textgrid_inside_the_folder(command, tmp_path):
    path = record(tmp_path / "a.wav")
    (tmp_path / "data").mkdir()
    tables = {
        "wav.scp": f"../up {path}",
        "segments": "a ../up 0 0.9\nb ../up 0.8 1.5",
        "text": "a the rabbit\nb is red",
    }
    for name, content in tables.items():
        (tmp_path / "data" / name).write_text(content)
    assert command("align", "data", "--out", "grids").status == 0
    (written,) = tmp_path.rglob("*.TextGrid")
    grid = textgrid.openTextgrid(str(written), False)
    labels = [entry.label for tier in grid.tiers if tier.name.startswith("words") for entry in tier.entries]
    assert written.is_relative_to(tmp_path / "grids") and sorted(labels) == sorted(SENTENCE.split())
    assert grid.maxTimestamp > 1.5


def test_speakers_are_never_guessed(command, tmp_path):
    for name in "ana/1", "ana/2", "bo/1", "cy/1":
        record(tmp_path / f"in/{name}.wav")
    finished = command("data", "split", "in", "--out", "data")
    assert finished.status == 2 and "--pattern" in finished.err
    command("data", "split", "in", "--out", "data", "--pattern", "{speaker}/*", "--test-share", 0.3)
    train, test = ([u.speaker for u in load_corpus(f"data/{part}").utterances] for part in ("train", "test"))
    assert sorted(train + test) == ["ana", "ana", "bo", "cy"] and len(set(test)) == 1 and not {*train} & {*test}


def test_a_result_depends_on_its_recording_and_the_model_alone(command):
    alone = [row for path in sorted(DEMO.glob("*.flac")) for row in command("score", path).rows]
    together = command("score", DEMO, "--jobs", 3, "--pattern", "*{speaker}").rows
    assert alone == [row | {"speaker": ""} for row in together] and all(row["speaker"] for row in together)
    sharded = [row for shard in ("1/2", "2/2") for row in command("score", DEMO, "--shard", shard).rows]
    assert alone == sorted(sharded, key=lambda row: row["utt"])


@pytest.mark.parametrize(
    ("out", "file"), [("a.tsv", "a.tsv"), ("a.html", "a.html"), ("grids", "grids/sheep.TextGrid")]
)
def test_hand_work_survives(command, tmp_path, out, file):
    call, path = ("score", DEMO / "sheep.flac", "--out", out), tmp_path / file
    path.parent.mkdir(exist_ok=True)
    path.write_text("mine")
    assert command(*call).status == 2 and path.read_text() == "mine"
    assert command(*call, "--overwrite").status == 0 and command(*call).status == 0
    path.write_bytes(edited := path.read_bytes().replace(b"SH", b"ZH"))
    assert "edited" in command(*call).err and path.read_bytes() == edited


def test_an_input_is_not_replaced_even_if_we_wrote_it(command, tmp_path):
    record(tmp_path / "a.wav")
    command("data", "fix", "a.wav", "--out", "data")
    assert "one of the inputs" in command("data", "fix", "data", "--out", "data").err
    command("align", "a.wav", "--out", ".")
    assert "one of the inputs" in command("align", "a.wav", "--tier", "words", "--out", ".").err


def test_a_folder_of_the_users_is_never_replaced_whole(command, tmp_path):
    record(tmp_path / "in/a.wav")
    assert command("data", "fix", "in", "--out", "in", "--overwrite").status == 2
    assert (tmp_path / "in/a.wav").exists()


def test_our_own_outputs_are_not_read_back_as_transcripts(command, tmp_path):
    record(tmp_path / "in/a.wav")
    first = command("align", "in").out
    assert command("align", "in", "--out", "in").status == 0 and command("align", "in").out == first
    (tmp_path / "in/a.txt").unlink()
    assert "no transcript" in command("align", "in").err


def test_a_shared_page_has_no_audio_and_no_names(command, tmp_path):
    record(tmp_path / "in/Anabel/first take.wav"), record(tmp_path / "in/Bogdan/lost.wav", text=None)
    command("score", "in", "--pattern", "{speaker}/*", "--out", "own.html")
    command("score", "in", "--pattern", "{speaker}/*", "--out", "shared.html", "--share")
    own, shared = (tmp_path / "own.html").read_text(), (tmp_path / "shared.html").read_text()
    assert own.count('data-sound="') == 1 and "contains the voice recordings" in own and "Anabel" in own
    assert "Speaker 1" in shared and len(shared) < 30_000
    assert not any(secret in shared for secret in ("Anabel", "Bogdan", "first take", "base64", str(tmp_path)))


def test_nothing_is_sent_anywhere(command, monkeypatch):
    opened = []
    monkeypatch.setattr(socket.socket, "__init__", lambda *arguments, **_: opened.append(arguments))
    assert command("score", DEMO, "--out", "a.html").status == 0 and not opened


def test_an_interrupted_run_leaves_the_earlier_output_whole(english, tmp_path):
    corpus, outputs = load_corpus(DEMO), Outputs([tmp_path / "a.tsv", tmp_path / "a.html"])
    write_results(align_corpus(corpus, english), COLUMNS, corpus, outputs)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def interrupted():
        yield next(align_corpus(corpus, english))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_results(interrupted(), COLUMNS, corpus, outputs)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_clean_rerun_removes_the_list_of_failures(command, tmp_path):
    record(tmp_path / "in/a.wav", text=None)
    assert command("align", "in", "--out", "a.tsv").status == 1 and (tmp_path / "a.tsv.failed.tsv").exists()
    record(tmp_path / "in/a.wav")
    assert command("align", "in", "--out", "a.tsv").status == 0 and not (tmp_path / "a.tsv.failed.tsv").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["missing.wav", "red"],
        ["."],
        [DEMO, "--out", "a.docx"],
        [DEMO, "--shard", "3/2"],
        [DEMO, "--model", "klingon"],
        [DEMO, "--lexicon", "missing.txt"],
        [DEMO, "--share"],
        [DEMO, "--no-such-option"],
        [DEMO / "sheep.flac", " "],
        [DEMO, "--out", DEMO / "sheep.txt/a.tsv"],
    ],
)
def test_a_wrong_call_exits_with_2_and_a_message(command, arguments):
    finished = command("score", *arguments)
    assert finished.status == 2 and len(finished.err.splitlines()) > 1 and not finished.out
