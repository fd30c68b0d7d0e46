"""A class's records, as a teacher keeps them."""

import openpyxl
import pytest
from support import DEMO, SENTENCE, read_rows, record

from voxgauge import InputError, UsageError, load_corpus
from voxgauge.corpus.tables import read_table
from voxgauge.reports import table_writers
from voxgauge.reports.outputs import Outputs, write_table


@pytest.fixture
def folder(tmp_path):
    for name in "abcd":
        (tmp_path / f"{name}.wav").touch()
    return tmp_path


def workbook(folder, merged=(), **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row.split(","))
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(folder / "list.xlsx")
    return folder / "list.xlsx"


def who_and_when(path):
    return {u.name: (u.speaker, u.session) for u in load_corpus(path).utterances}


@pytest.mark.parametrize("headings", ["Name,Date", "Pupil,Week", "Child name,Visit", "Pupil,Week,Name,Date"])
def test_everyday_headings_name_the_speaker_and_the_session(folder, headings):
    (folder / "list.csv").write_text(f"File,{headings}\na,Ana,2\n")
    assert who_and_when(folder / "list.csv") == {"a": ("Ana", "2")}


def test_every_sheet_is_read_and_is_a_session(folder):
    path = workbook(
        folder,
        May=["File,Child", "a,Ana", "b,Li"],
        Notes=["Bring the microphone"],
        June=["Class 3", "child,Remarks,file", "Ana,tired,c", "Li,,gone"],
    )
    assert who_and_when(path) == {"a": ("Ana", "May"), "b": ("Li", "May"), "c": ("Ana", "June")}
    (failure,) = load_corpus(path).failures
    assert "line 4 of sheet June" in failure.source and "Add the file" in failure.advice
    assert str(folder) not in failure.advice


def test_a_sheet_for_each_class_or_a_copy_of_one_is_no_session(folder):
    first = ["File,Child", "a,Ana"]
    assert who_and_when(workbook(folder, A=first, B=["File,Child", "b,Li"])) == {
        "a": ("Ana", None),
        "b": ("Li", None),
    }
    assert who_and_when(workbook(folder, A=first, Copy=first)) == {"a": ("Ana", None)}


def test_a_merged_cell_counts_for_each_of_its_rows_and_no_others(folder):
    rows = ["Class 3", "Child,Week,File", "Ana,1,a", ",,b", ",2,c", ",2,d"]
    path = workbook(folder, ["A1:C1", "A3:A5", "B3:B4"], A=rows)
    assert who_and_when(path) == {"a": ("Ana", "1"), "b": ("Ana", "1"), "c": ("Ana", "2"), "d": (None, "2")}


@pytest.mark.parametrize("seed", range(3))
def test_one_child_in_two_spellings_stays_on_one_side_of_a_split(command, folder, seed):
    (folder / "list.csv").write_text("file,speaker\na,Ana\nb,ana\nc,ANA\nd,Li\n")
    assert command("data", "split", "list.csv", "--out", "parts", "--seed", seed).status == 0
    parts = sorted("".join(who_and_when(folder / "parts" / part)) for part in ("train", "test"))
    assert parts == ["abc", "d"]


def test_recordings_without_a_row_are_counted_and_three_are_named(folder, caplog):
    (folder / "e.wav").touch(), (folder / "list.csv").write_text("file\na\n")
    load_corpus(folder / "list.csv")
    assert "no row for 4 of" in caplog.text and "b.wav, c.wav, d.wav and 1 more" in caplog.text


def test_a_missing_column_is_named_beside_those_that_are_there(folder):
    with pytest.raises(InputError, match=r"no column called label\. Its headings are: File, Group\."):
        read_table(workbook(folder, A=["Study", "File,Group", "a,ill"]), {"label": ()}, required=["label"])


@pytest.mark.parametrize("table", [True, False])
def test_windows_1250_is_a_named_failure_and_never_a_garbled_word(command, tmp_path, table):
    for name, text in ("a", "żałobę"), ("b", "tak"):
        record(tmp_path / f"{name}.wav", text=None).with_suffix(".txt").write_bytes(text.encode("cp1250"))
    (tmp_path / "list.csv").write_bytes("file,text\na,żałobę\nb,tak\n".encode("cp1250"))
    source = "list.csv" if table else "."
    finished = command("data", "letters", source, "--language", "pl", "--out", "lexicon.dict")
    assert finished.status == 1 and "CSV UTF-8" in finished.err
    assert (tmp_path / "lexicon.dict").read_text() == "tak\tt a k\n"
    assert "CSV UTF-8" in command("data", "validate", source, "--lexicon", "lexicon.dict").err


def test_windows_1252_still_serves_a_western_language(command, folder):
    (folder / "list.csv").write_bytes("file,text\na,très\n".encode("cp1252"))
    assert command("data", "letters", "list.csv", "--language", "fr", "--out", "lexicon.dict").status == 0
    assert (folder / "lexicon.dict").read_text(encoding="utf-8") == "très\tt r è s\n"


def test_a_written_workbook_keeps_text_as_text_over_several_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(table_writers, "_SHEET_ROWS", 3)
    rows = [("José", 0.5), ("=1+1", None), ("007", 3), ("a\x07b", -1)]
    write_table(("who", "score"), rows, Outputs([tmp_path / "a.xlsx"]))
    first, second = openpyxl.load_workbook(tmp_path / "a.xlsx").worksheets
    assert list(first.values) == [("who", "score"), *rows[:2]] and first["A3"].data_type == "s"
    assert list(second.values) == [("who", "score"), ("007", 3), ("a b", -1)]
    (tmp_path / "mine.xlsx").write_text("hand work")
    with pytest.raises(UsageError):
        write_table(("who", "score"), rows, Outputs([tmp_path / "mine.xlsx"]))


def test_scores_in_a_workbook_sum_up_as_those_in_a_tsv(command, tmp_path):
    assert command("score", DEMO / "rabbit.flac", "--text", SENTENCE, "-o", "a.xlsx", "-o", "a.tsv").status == 0
    assert len(read_rows(tmp_path / "a.tsv")) == 12
    summaries = [command("summary", name, "--speaker", "Ana").rows for name in ("a.xlsx", "a.tsv")]
    assert summaries[0] == summaries[1] != []
