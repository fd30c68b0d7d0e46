import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pitch_signals import speak
from support import DEMO, ROOT, SENTENCE, SHARED, demo_samples, needs_shared, parse_table, read_rows, record

import voxgauge

BIN = Path(sys.executable).parent


def run(*arguments, cwd=None, **variables):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | variables
    return subprocess.run(list(map(str, arguments)), capture_output=True, text=True, cwd=cwd, env=environment)


def import_corpus(name, corpus, out):
    done = run(sys.executable, ROOT / f"local/{name}.py", corpus, out)
    assert done.returncode == 0, done.stderr


def test_a_copy_of_the_tiny_recipe_runs_from_stage_0_to_the_end(tmp_path):
    assert run("voxgauge", "recipe", "new", "tiny", tmp_path / "my copy").returncode == 0
    script, work = tmp_path / "my copy/recipes/tiny/run.sh", tmp_path / "my work"
    assert run(script, "--work", work, "--stop-stage", 1).returncode == 0 and not (work / "final").exists()
    done = run(script, "--work", work, "--stage=2", "--nj", 2)
    assert done.returncode == 0 and "Stage 1" not in done.stderr, done.stderr
    assert (
        "error_rate" in (work / "results.md").read_text()
        and len(list(work.glob("exp/textgrids/*.TextGrid"))) == 30
    )
    assert len(read_rows(work / "exp/scores.tsv")) > 500
    assert run("pv-score", DEMO, "--model", work / "final").returncode == 0


@pytest.mark.parametrize(
    "arguments", [["--stage", "x[$(touch ran)]"], ["--PATH", "x"], ["--stage"], ["--cmd", "pbs"], []]
)
def test_a_recipe_refuses_a_wrong_call(tmp_path, arguments):
    assert run(ROOT / "recipes/timit/run.sh", *arguments, cwd=tmp_path).returncode == 2
    assert not (tmp_path / "ran").exists()


def loaded_by(arguments):
    done = run(*arguments, PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0
    return done.stdout, {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_help_loads_no_numerical_library():
    for name in "pv-score", "voxgauge":
        assert not loaded_by([name, "--help"])[1] & {"numpy", "numba", "scipy", "h5py"}


def test_one_recording_loads_no_heavy_library():
    out, modules = loaded_by(["pv-score", DEMO / "rabbit.flac", *SENTENCE.split()])
    assert len(parse_table(out)) == 12 and not modules & {"sklearn", "matplotlib", "librosa", "av", "jinja2"}


def test_only_the_first_run_says_that_it_is_compiling(tmp_path):
    code = "import logging; logging.basicConfig(level='INFO')\n"
    code += "from voxgauge.metrics.edits import count_edits; print(count_edits('ab', 'b'))"
    first, second = (run(sys.executable, "-c", code, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert "Compiling" in first.stderr and not second.stderr and first.stdout == second.stdout == "(0, 1, 0)\n"


def test_a_kernel_is_recompiled_when_one_that_it_calls_changes(tmp_path):
    header = "from voxgauge.kernels.cache import kernel\n"
    (tmp_path / "outer.py").write_text(header + "from inner import inner\n@kernel\ndef outer(): return inner()\n")
    for value in 1, 22:
        (tmp_path / "inner.py").write_text(header + f"@kernel\ndef inner(): return {value}\n")
        assert run(sys.executable, "-c", "import outer; print(outer.outer())", cwd=tmp_path).stdout == f"{value}\n"


def test_timit_imports_from_its_official_layout(tmp_path):
    stem = tmp_path / "TIMIT/TEST/DR1/FAKS0/SX13"
    record(stem.with_suffix(".WAV"), demo_samples("sheep"), text=None, format="NIST")
    stem.with_suffix(".WRD").write_text("4000 12000 sheep\n")
    stem.with_suffix(".PHN").write_text("0 4000 h#\n4000 6400 sh\n6400 8000 ix\n8000 9600 pcl\n9600 12000 p\n")
    import_corpus("timit", tmp_path / "TIMIT", tmp_path / "out")
    (utterance,) = voxgauge.load_corpus(tmp_path / "out/all").utterances
    assert (utterance.speaker, utterance.text, voxgauge.read_audio(utterance).rate) == ("faks0", "sheep", 16000)
    phones = [(row["label"], row["start"], row["end"]) for row in read_rows(tmp_path / "out/reference.tsv")][1:]
    assert phones == [("SH", "0.25", "0.4"), ("IH", "0.4", "0.5"), ("P", "0.5", "0.75")]


def test_librispeech_imports_from_its_official_layout_without_its_test_parts(tmp_path):
    for part, speaker in ("train-clean-100", 19), ("test-clean", 61):
        folder = record(tmp_path / f"LibriSpeech/{part}/{speaker}/7/{speaker}-7-0000.flac", text=None).parent
        (folder / f"{speaker}-7.trans.txt").write_text(f"{speaker}-7-0000 THE RABBIT\n")
    import_corpus("librispeech", tmp_path / "LibriSpeech", tmp_path / "out")
    assert [(u.name, u.text) for u in voxgauge.load_corpus(tmp_path / "out").utterances] == [
        ("19-7-0000", "THE RABBIT")
    ]


@needs_shared
def test_the_bundled_model_agrees_with_speechocean762s_experts(command, tmp_path):
    import_corpus("speechocean762", SHARED / "speechocean762", tmp_path)
    assert command("score", "test", "--out", "scores.tsv").status == 0
    row = command("evaluate", "scores", "scores.tsv", "test_ratings.tsv", "--column", "score").rows[0]
    assert (row["phones"], row["unscored"], row["figure"]) == ("23886", "0", "correlation") and float(
        row["value"]
    ) > 0.5


@needs_shared
def test_isolated_telephone_words_score_above_the_wrong_word():
    digits = "zero one two three four five six seven eight nine".split()
    means = []
    for utterance in voxgauge.load_corpus(sorted(SHARED.glob("fsdd/recordings/*_0.flac"))).utterances:
        audio, digit = voxgauge.read_audio(utterance), int(utterance.name[0])
        means.append(
            [voxgauge.score_samples(audio.samples, audio.rate, digits[d]).mean for d in (digit, digit - 1)]
        )
    right, wrong = np.transpose(means)
    assert right.mean() > 0.7 and wrong.mean() < 0.35


def test_the_modality_recipe_holds_each_speaker_apart(tmp_path):
    random, rows = np.random.default_rng(0), ["Filename,Speaker,Kind"]
    for index in range(24):
        shape = ["rise", "fall"][index % 2]
        record(tmp_path / f"{index}.wav", speak(["floating", shape], random)[0], text=None)
        rows.append(f"{index}.wav,{'ab'[index // 12]},{shape}")
    (tmp_path / "t.csv").write_text("\n".join(rows))
    done = run(ROOT / "recipes/modality/run.sh", "--corpus", "t.csv", "--label-column", "kind", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    work = tmp_path / "work/modality"
    assert {row["speaker"] for row in read_rows(work / "data/group_1_train.tsv")} == {"b"}
    assert "| 24     | 1.000 |" in (work / "results.md").read_text() and (work / "final/model.json").exists()


def test_the_chronset_program_tunes_and_marks_without_a_heavy_library():
    assert "chronset tune [OPTIONS]" in run("chronset", "tune", "--help").stdout
    done = run("chronset", DEMO / "sheep.flac", PYTHONPROFILEIMPORTTIME="1")
    assert [row["status"] for row in parse_table(done.stdout)] == ["ok"]
    assert not any(
        f" {name}\n" in done.stderr for name in ("sklearn", "matplotlib", "scipy.signal", "av", "jinja2")
    )


def test_a_recipes_copy_has_its_own_scripts_and_a_command_to_paste(command, tmp_path):
    assert "'my copy/recipes/english/run.sh' --help" in command("recipe", "new", "english", "my copy").out
    scripts = {path.stem for path in (tmp_path / "my copy/local").iterdir()}
    assert {"librispeech", "an4", "speechocean762"} <= scripts and "nemo" not in scripts


def test_a_late_stage_in_a_new_folder_advises_the_earlier_ones(tmp_path):
    done = run(ROOT / "recipes/tiny/run.sh", "--stage", 3, "--language", "pl", cwd=tmp_path)
    assert done.returncode == 2 and "stage 0 has not run" in done.stderr


def test_a_recipes_results_count_each_failed_input_once(tmp_path):
    (exp := tmp_path / "work/tiny/exp").mkdir(parents=True)
    (exp / "bigram.md").touch()
    (exp / "a.failed.tsv").write_text('utt\tcause\nana\t"two\nlines"\nli\tx\n')
    (exp / "b.failed.tsv").write_text("utt\tcause\nli\tx\n")
    assert run(ROOT / "recipes/tiny/run.sh", "--stage", 4, cwd=tmp_path).returncode == 0
    assert "\n2 failed in one step or more" in (exp.parent / "results.md").read_text()
