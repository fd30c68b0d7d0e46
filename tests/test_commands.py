"""Commands name the same thing the same way, and an option that siblings share works in each."""

import pytest
import typer
from support import DEMO, SENTENCE, TINY, read_rows, record
from voxgauge.cli.main import app

# Trials have their own table, and a study's rows are whole recordings.
WITHOUT = {
    "--tier": ("onsets mark", "screen "),
    "--pattern": (),
}


def commands(group, name=""):
    for word, command in group.commands.items():
        yield from (
            commands(command, f"{name}{word} ") if hasattr(command, "commands") else [(name + word, command)]
        )


PARAMETERS = {name: command.params for name, command in commands(typer.main.get_command(app))}
OPTIONS = {name: {flag for parameter in own for flag in parameter.opts} for name, own in PARAMETERS.items()}


@pytest.mark.parametrize("option", WITHOUT)
def test_input_is_read_with_the_same_options_everywhere(option):
    takers = [name for name, own in PARAMETERS.items() if any(x.metavar in ("INPUT", "INPUT...") for x in own)]
    lacking = [name for name in takers if option not in OPTIONS[name] and not name.startswith(WITHOUT[option])]
    assert len(takers) > 40 and lacking == []


@pytest.mark.parametrize(
    ("option", "companions"),
    [("--jobs", {"--nj", "-j", "--cmd"}), ("--shard", {"--jobs"}), ("--out", {"-o", "--overwrite"})],
)
def test_options_that_belong_together_come_together(option, companions):
    takers = [name for name, flags in OPTIONS.items() if option in flags]
    assert len(takers) > 10 and [name for name in takers if companions - OPTIONS[name]] == []


def test_a_wrong_kind_of_table_is_refused_before_any_input_is_read(command):
    finished = command("evaluate", "known-errors", "absent", "--out", "figures.doc")
    assert finished.status == 2 and "figures.doc is not a kind of table" in finished.err


def test_a_pattern_names_the_speakers_that_intervals_resample(command, tmp_path):
    for speaker in "cori", "john", "ljspeech":
        (folder := tmp_path / "class" / speaker).mkdir(parents=True)
        for row in [row for row in read_rows(TINY) if row["speaker"] == speaker][:2]:
            (folder / row["file"]).symlink_to(TINY.with_name(row["file"]))
            (folder / row["file"]).with_suffix(".txt").write_text(row["text"])
    pattern = "--pattern", "{speaker}/*"
    command("align", "class", "--out", "words.tsv")
    assert command("prosody", "boundaries", "class", *pattern, "--out", "found.tsv").status == 0
    evaluate = "evaluate", "word-boundaries", "found.tsv", "words.tsv"
    assert command(*evaluate, "--speakers", "class").rows[0]["low"] == ""
    row = command(*evaluate, "--speakers", "class", *pattern).rows[0]
    assert float(row["low"]) <= float(row["precision_at_60"]) <= float(row["high"])
    assert "--speakers" in command(*evaluate, *pattern).err


def test_fix_keeps_what_validate_passes_under_the_same_lexicon(command, tmp_path):
    record(tmp_path / "in/known.wav"), record(tmp_path / "in/endless.wav", text="drone")
    lines = ["the D A", "rabbit R A B I T", "is I Z", "red R E D", "drone" + " D R O N" * 20]
    (tmp_path / "lexicon.txt").write_text("\n".join(lines))
    assert "endless" in command("data", "validate", "in", "--lexicon", "lexicon.txt").err
    assert command("data", "fix", "in", "--lexicon", "lexicon.txt", "--out", "fixed").status == 1
    assert (tmp_path / "fixed/text").read_text().splitlines() == [f"known {SENTENCE}"]


def test_kaldi_style_steps_take_several_inputs(command, tmp_path):
    assert command("features", "compute", DEMO / "rabbit.flac", DEMO / "tat.flac", "stored").status == 0
    command("features", "export", "stored", "feats.ark")
    assert [line.split()[0] for line in (tmp_path / "feats.scp").read_text().splitlines()] == ["rabbit", "tat"]


def test_shards_of_a_validation_merge_into_each_ones_counts_and_all_failures(command, tmp_path):
    for name in "abc":
        record(tmp_path / f"in/{name}.wav")
    (tmp_path / "in/broken.wav").write_bytes(b"RIFF")
    for index in 1, 2:
        command("data", "validate", "in", "--shard", f"{index}/2", "--out", f"part{index}.tsv")
    assert "missing: 2" in command("merge", "part1.tsv", "--out", "all.tsv").err
    assert command("merge", "part2.tsv", "part1.tsv", "--out", "all.tsv").status == 1
    counts = {x["shard"]: int(x["value"]) for x in read_rows(tmp_path / "all.tsv") if x["measure"] == "utterances"}
    assert list(counts) == ["1", "2"] and sum(counts.values()) == 3
    assert [row["utt"] for row in read_rows(tmp_path / "all.tsv.failed.tsv")] == ["broken"]


def test_a_language_model_learns_the_words_in_file_names(command, tmp_path):
    record(tmp_path / "in/red_rabbit.wav", text=None)
    assert command("train", "ngram", "in", "--pattern", "{text}", "--out", "lm.arpa").status == 0
    assert "red rabbit" in (tmp_path / "lm.arpa").read_text()


def test_a_filterbank_with_no_set_to_act_on_is_refused(command):
    finished = command("measure", DEMO, "--set", "voice", "--filterbank", DEMO)
    assert finished.status == 2 and "mfcc and cough" in finished.err
