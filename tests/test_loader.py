import unicodedata

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid
from support import SENTENCE, record

from voxgauge import InputError, Outputs, UsageError, load_corpus, read_audio, write_data_directory, write_table
from voxgauge.corpus.tables import read_table
from voxgauge.corpus.textgrid import read_segments
from voxgauge.jobs.shards import shards_of


def texts(corpus):
    return {utterance.name: utterance.text for utterance in corpus.utterances}


def causes(corpus):
    return {failure.name: failure.cause for failure in corpus.failures}


def save_textgrid(path, tiers, form="long_textgrid", encoding="utf-8"):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 2))
    grid.save(str(path), form, True)
    path.write_text(path.read_text(encoding="utf-8").rstrip(), encoding=encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["a.txt", "A.TXT", "a.lab", "a.wav.txt"])
def test_a_transcript_is_found_and_decoded(tmp_path, name, encoding):
    record(tmp_path / "a.wav", text=None)
    (tmp_path / name).write_bytes("Zoë’s\r\nrabbit\r\n".encode(encoding))
    assert texts(load_corpus(tmp_path)) == {"a": "Zoë’s\nrabbit"}


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_textgrids_labelled_intervals_are_segments(tmp_path, form, encoding):
    record(tmp_path / "a.wav", text=None)
    save_textgrid(
        tmp_path / "a.TextGrid", {"said": [(0.1, 0.8, 'the "café"'), (1, 2, "red")], "empty": []}, form, encoding
    )
    found = [(u.name, u.start, u.end, u.text) for u in load_corpus(tmp_path).utterances]
    assert found == [("a-0000", 0.1, 0.8, 'the "café"'), ("a-0001", 1, 2, "red")]


def test_an_unclear_tier_is_asked_for(tmp_path):
    record(tmp_path / "a.wav", text=None)
    save_textgrid(tmp_path / "a.TextGrid", {"child": [(0, 1, "red")], "notes": [(0, 1, "tired")]})
    assert "--tier" in load_corpus(tmp_path).failures[0].advice
    assert texts(load_corpus(tmp_path, tier="Child")) == {"a": "red"}


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_that_is_cut_short_is_refused(tmp_path, form):
    path = tmp_path / "a.TextGrid"
    save_textgrid(path, {"said": [(0, 1, "the"), (1, 2, "red")]}, form)
    path.write_text(path.read_text().partition('"the"')[0] + '"the"\n')
    with pytest.raises(InputError, match="not a complete TextGrid"):
        read_segments(path)


def test_one_transcript_beside_two_recordings_is_a_named_failure(tmp_path):
    record(tmp_path / "a.wav"), record(tmp_path / "a.flac")
    assert set(causes(load_corpus(tmp_path))) == {"a.wav", "a.flac"}


@pytest.mark.parametrize(
    "content",
    [
        'file,text,speaker\nkids/José.wav,"red, blue",007\n',
        "Class 3;;\r\n;;\r\n File Name ;TEXT;Speaker\r\nKIDS\\josé;red, blue;007\r\n;;\r\n",
        "speaker\ttranscript\tpath\n007\tred, blue\t./kids/José.WAV",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_corpus(tmp_path, content):
    record(tmp_path / unicodedata.normalize("NFD", "kids/José.wav"), text=None)
    (tmp_path / "list.csv").write_bytes(content.encode("cp1252"))
    (utterance,) = load_corpus(tmp_path / "list.csv").utterances
    assert (utterance.name, utterance.text, utterance.speaker) == ("kids/José", "red, blue", "007")


def test_a_workbook_keeps_ids_as_they_are_shown(tmp_path):
    record(tmp_path / "007.wav", text=None)
    book = openpyxl.Workbook()
    for row in ["Session one"], [], ["File", "Text", "Speaker"], [7, 3, 12.0]:
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.save(tmp_path / "list.xlsx")
    (utterance,) = load_corpus(tmp_path / "list.xlsx").utterances
    assert (utterance.name, utterance.text, utterance.speaker) == ("007", "3", "12")


def test_unmatched_and_ambiguous_rows_and_files_are_reported(command, tmp_path):
    for name in "a.wav", "a.flac", "b.wav", "c.wav", "d.wav", "unlisted.wav":
        record(tmp_path / name, text=None)
    (tmp_path / "list.csv").write_text(
        f"file,text\na,red\nb,{SENTENCE}\ngone,red\nc,red, blue\nd,red\nd.wav,blue\n"
    )
    finished = command("score", "list.csv")
    assert finished.status == 1 and {row["utt"] for row in finished.rows} == {"b"}
    for cause in (
        "could be a.flac or a.wav",
        "no recording matches 'gone'",
        "more cells",
        "disagree",
        "unlisted.wav",
    ):
        assert cause in finished.err


@given(
    st.lists(st.text("=+-@'\",;a1 é", min_size=1).map(str.strip).filter(bool), min_size=1),
    st.sampled_from(["csv", "tsv"]),
)
def test_text_survives_a_table_and_never_starts_a_formula(tmp_path_factory, cells, suffix):
    path = tmp_path_factory.mktemp("table") / f"a.{suffix}"
    write_table(("text", "number"), [(cell, -1.5) for cell in cells], Outputs([path]))
    table = read_table(path, {"text": (), "number": ()}, required=["text", "number"])
    assert [(table.text(row, "text"), table.number(row, "number")) for row in table.rows] == [
        (c, -1.5) for c in cells
    ]
    for line, cell in zip(path.read_text(encoding="utf-8").splitlines()[1:], cells):
        assert len(cell) == 1 or line.removeprefix('"')[0] not in "=+-@"


@pytest.fixture
def data(tmp_path):
    record(tmp_path / "audio/long one.wav", text=None)
    tables = {
        "wav.scp": "r\taudio/long one.wav\n",
        "segments": "b r 0.9 -1\na r 0 0.9\nbad r 1 0.5\n",
        "text": "b IS RED\r\n\r\na THE RABBIT\r\nlost RED\r\n",
        "utt2spk": "a 007\nb 007\n",
        "text-phone": "a.1 W_B AE1_I B_I IH0_I T_E\na.0 DH IY\n",
    }
    (tmp_path / "data").mkdir()
    for name, content in tables.items():
        (tmp_path / "data" / name).write_text(content)
    return tmp_path / "data"


def test_a_data_directory_loads_in_any_order_and_survives_a_rewrite(data, tmp_path):
    corpus = load_corpus(data)
    assert [(u.name, u.start, u.end, u.speaker) for u in corpus.utterances] == [
        ("a", 0, 0.9, "007"),
        ("b", 0.9, None, "007"),
    ]
    assert set(causes(corpus)) == {"bad", "lost"}
    write_data_directory(corpus.utterances, tmp_path / "copy")
    assert load_corpus(tmp_path / "copy").utterances == corpus.utterances


def test_text_phone_fixes_the_phones_and_times_count_from_the_recording(command, data):
    rows = command("score", data).rows
    assert " ".join(row["phone"] for row in rows if row["utt"] == "a") == "DH IY W AE B IH T"
    assert min(float(row["start"]) for row in rows if row["utt"] == "b") >= 0.9


def test_a_command_in_wav_scp_runs_only_when_asked(tmp_path):
    path = record(tmp_path / "a.wav")
    (tmp_path / "wav.scp").write_text(f"a touch {tmp_path}/ran && cat {path} |\n")
    assert "--run-commands" in load_corpus(tmp_path).failures[0].advice
    assert not (tmp_path / "ran").exists()
    assert read_audio(load_corpus(tmp_path, run_commands=True).utterances[0]).rate == 16000


def test_a_pattern_reads_fields_and_names_the_files_that_do_not_fit(tmp_path):
    record(tmp_path / "ana/week 1/red_2.wav", text=None), record(tmp_path / "stray.wav")
    corpus = load_corpus(tmp_path, pattern="{speaker}/{session}/{text}_*")
    assert [(u.speaker, u.session, u.text) for u in corpus.utterances] == [("ana", "week 1", "red")]
    assert set(causes(corpus)) == {"stray"}
    with pytest.raises(UsageError):
        load_corpus(tmp_path, pattern="{child}/*")


@pytest.mark.parametrize("count", [1, 2, 5])
def test_shards_hold_every_input_once(data, count):
    corpus = load_corpus([data, data.parent / "audio"])
    shards = shards_of(corpus, count)
    names = [entry.name for shard in shards for entry in (*shard.utterances, *shard.failures)]
    assert sorted(names) == ["a", "b", "bad", "long one", "lost"]


def test_fix_keeps_what_is_usable_and_summary_counts_it(command, data):
    assert command("data", "fix", data, "--out", "fixed").status == 1
    finished = command("data", "summary", "fixed", "--model", "english")
    summary = {row["measure"]: row["value"] for row in finished.rows}
    assert finished.status == 0 and (summary["utterances"], summary["speakers"], summary["words"]) == (
        "2",
        "1",
        "4",
    )


def test_a_target_counts_before_a_transcription_and_a_folder_with_no_row_is_named(tmp_path, caplog):
    record(tmp_path / "ana/a.wav", text=None), record(tmp_path / "ben/b.wav", text=None)
    (tmp_path / "t.csv").write_text("File,Transcription,Target\nana/a,wabbit,rabbit\n")
    assert [utterance.text for utterance in load_corpus(tmp_path / "t.csv").utterances] == ["rabbit"]
    assert "ben/b.wav" in caplog.text and "ana/a" not in caplog.text


def test_a_transcript_of_another_name_is_refused_rather_than_ignored(command, tmp_path):
    record(tmp_path / "a.wav"), record(tmp_path / "b.wav")
    assert command("align", "a.wav", "b.txt").status == 2 and command("align", "a.wav", "a.txt").status == 0
