"""Names and transcripts that hold HTML, a formula or shell characters stay text in everything that is written."""

import csv
import json
import os
import re
import shlex
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from praatio import textgrid
from support import ROOT, SENTENCE, record

from voxgauge import Outputs, Recording, UsageError, Utterance, load_corpus, write_data_directory, write_table
from voxgauge.jobs.slurm import Cluster

NAME = "=1+1 <img id=bad src=x> $(touch ran) `touch ran`; 'a' \"b\" {{7}} & é"
SPEAKER = "@SUM(1) </script><b id=bad>\r=2+2"


@pytest.fixture
def listing(tmp_path):
    record(tmp_path / f"{NAME}.wav", text=None)
    with (tmp_path / "list.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [
            [f"{name}.wav", f"{SENTENCE} [{SPEAKER}]", SPEAKER, SPEAKER, SPEAKER] for name in (NAME, f"{NAME}2")
        ]
        csv.writer(file).writerows([["file", "text", "speaker", "session", SPEAKER], *rows])
    return "list.csv"


def check_table(path):
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))
    assert len({len(row) for row in rows}) == 1 and any("=1+1" in cell for row in rows for cell in row)
    assert not [cell for row in rows for cell in row if re.match(r"[=@+]|-[^\d]", cell)]


@pytest.mark.parametrize("call", ["score", "align", "onsets mark", "prosody boundaries", "coughs detect", "cry"])
def test_names_stay_text_in_pages_and_lists_of_failures(command, tmp_path, listing, call):
    assert command(*call.split(), listing, "--out", "a.html").status == 1
    page = BeautifulSoup((tmp_path / "a.html").read_text(encoding="utf-8"), "html.parser")
    assert not page.find(id="bad") and NAME in page.text
    for script in page.find_all("script", type="application/json"):
        assert json.loads(script.string)
    check_table(tmp_path / "a.html.failed.tsv")


def test_names_stay_text_in_every_kind_of_output(command, tmp_path, listing):
    outs = "a.tsv", "a.csv", "a.json", "a.md", "a.ctm", "grids/"
    command("score", listing, *(f"--out={out}" for out in outs))
    check_table(tmp_path / "a.tsv"), check_table(tmp_path / "a.csv")
    assert {row["utt"] for row in json.loads((tmp_path / "a.json").read_text())} == {NAME}
    assert not re.search(r"<|(?<!\\)`", (tmp_path / "a.md").read_text())
    assert {len(line.split()) for line in (tmp_path / "a.ctm").read_text().splitlines()} == {5}
    words = textgrid.openTextgrid(str(tmp_path / f"grids/{NAME}.TextGrid"), False).getTier("words")
    assert [word.label for word in words.entries] == SENTENCE.split()
    command("summary", "a.tsv", "--out", "b.json")
    assert json.loads((tmp_path / "b.json").read_text())[0]["speaker"] == SPEAKER.replace("\r", "\n")


def test_a_label_with_spaces_is_one_field_of_a_ctm(command, tmp_path):
    for name in "a", "b", "c", "d":
        record(tmp_path / f"in/{name}.wav", text='=ice "cream"' if name < "c" else "<b> c")
    command("words", "train", "in", "model", "--method", "dtw")
    command("words", "recognize", "in/a.wav", "--model", "model", "--out", "a.ctm")
    assert [len(line.split()) for line in (tmp_path / "a.ctm").read_text().splitlines()] == [5]


def test_a_cell_cannot_start_a_row_or_a_link(tmp_path):
    write_table(
        ["a", "b"], [["=1+1", "x\r=2+2"], ["![](x)", "\\|"]], Outputs([tmp_path / "a.csv", tmp_path / "a.md"])
    )
    check_table(tmp_path / "a.csv")
    assert (tmp_path / "a.md").read_text().splitlines()[-1].split() == ["|", r"![]\(x)", "|", r"\\\|", "|"]


def test_a_data_directory_gains_no_line_and_no_command(tmp_path, listing):
    write_data_directory(load_corpus(tmp_path / listing).utterances, tmp_path / "data")
    for path in (tmp_path / "data").glob("[!.]*"):
        assert len(path.read_bytes().splitlines()) == 1
    (again,) = load_corpus(tmp_path / "data", run_commands=True).utterances
    assert (again.recording.source, again.recording.is_command) == (str(tmp_path / f"{NAME}.wav"), False)
    for path in "a; touch ran |", "a; touch ran | ", "a\rb touch ran |.wav", "caf\udce9.wav":
        with pytest.raises(UsageError, match="cannot hold"):
            write_data_directory([Utterance("a", Recording("a", path))], tmp_path / "other")


@pytest.mark.parametrize("work", [NAME, "rate=1", "-w"])
def test_a_recipe_takes_any_name_for_its_folder(tmp_path, work):
    (tmp_path / "run.sh").write_text(
        f"source {shlex.quote(str(ROOT / 'utils/recipe.sh'))}\n"
        'voxgauge() { :; }; parse_options "$@"; stage 1 Join; printf "a\\n1\\n" >"$work/t"\n'
        'join_tables "$work/both" "$work/t" "$work/t"; write_results T H "$work/both"'
    )
    call = ["bash", "run.sh", "--work", work]
    subprocess.run(call, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    assert "\n\na\n1\n1\n\n" in (tmp_path / work / "results.md").read_text() and not (tmp_path / "ran").exists()


def test_a_slurm_script_holds_its_folder_as_one_word(tmp_path, monkeypatch):
    for name in "sbatch", "srun", "scontrol", "scancel":
        (tmp_path / name).write_text('#!/bin/sh\ncp "$1" script; exit 1' if name == "sbatch" else "#!/bin/sh\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="Slurm refused"):
        list(Cluster(folder=NAME).run(len, [SPEAKER], [[0]], SPEAKER))
    script = (tmp_path / "script").read_text()
    words = shlex.split(script.strip().splitlines()[-1])
    assert (
        words[0] == sys.executable and os.path.dirname(words[-1]) == str(tmp_path / NAME) and "SUM" not in script
    )
    monkeypatch.setenv("PYTHONHOME", "none")  # Python stops at once, when the shell has done all that it would
    subprocess.run(["bash", "script"], capture_output=True)
    assert not (tmp_path / "ran").exists()
