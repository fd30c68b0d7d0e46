"""The sign of a transcript that does not fit."""

import numpy as np
import pytest
from support import SENTENCE, demo_samples, read_rows, record

import voxgauge


@pytest.mark.parametrize("model", ["english", "english-gmm"])
def test_wrong_transcripts_have_the_highest_misfits(command, tmp_path, model):
    texts = SENTENCE, "the rabbit twenty five is red", "the is red", "the shoulder is red", "she sells fish"
    for number, text in enumerate(texts):
        record(tmp_path / f"in/{number}.wav", text=text)
    command("align", "in", "--model", model, "-o", "words.tsv", "-o", "page.html")
    right, *wrong = {row["utt"]: float(row["misfit"]) for row in read_rows(tmp_path / "words.tsv")}.values()
    assert len(wrong) == 4 and min(wrong) > 1.5 * right
    assert f"<td>{wrong[0]}</td>" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_misfit_lies_in_the_speech_that_the_transcript_lacks():
    samples = np.append(demo_samples(), demo_samples("sheep"))
    assert voxgauge.align_samples(samples, 16000, SENTENCE).misfit_at > len(demo_samples()) / 16000
