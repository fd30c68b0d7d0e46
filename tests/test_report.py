"""The report, in a real browser."""

import re

import numpy as np
import pytest
from browser_support import HOSTILE, needs_browser, opened
from support import SENTENCE, demo_samples, read_rows, record

pytestmark = needs_browser


def test_the_report_plays_a_word_sorts_and_keeps_names_as_text(command, tmp_path):
    record(tmp_path / "in/a.wav"), record(tmp_path / f"in/{HOSTILE}.wav", demo_samples("wabbit"))
    record(tmp_path / "in/z.wav", demo_samples("tat"))
    command("score", "in", "--out", "report.html")
    phones = [row for row in command("score", "in/a.wav", SENTENCE).rows if row["word"] == "rabbit"]
    with opened(tmp_path / "report.html") as page:
        page.click("#r1 .word > button:has-text('rabbit')")
        _, offset, duration, whole = page.wait_for_function("() => started[0]").json_value()
        assert (offset, offset + duration) == pytest.approx((float(phones[0]["start"]), float(phones[-1]["end"])))
        assert whole == pytest.approx(len(demo_samples()) / 16000, abs=0.001)

        page.click("th:has-text('Mean score')")
        assert page.locator("#overview td a").all_text_contents() == ["z", HOSTILE, "a"]
        page.click("th:has-text('Mean score')")
        assert page.locator("#overview td a").first.text_content() == "a"

        assert "heard W" in page.text_content("#r0 .sentence") and "✗" in page.text_content("#r0 .sentence")
        assert page.get_attribute("#r0 em:has-text('heard W') >> nth=0", "data-example") == "as in wet"
        assert page.evaluate("() => [...document.images].map((image) => image.naturalHeight)") == [128] * 3


def test_corrections_reach_the_summary_and_the_table_that_adapt_reads(command, tmp_path):
    record(tmp_path / 'in/ana/="a".wav', demo_samples("wabbit"))
    record(tmp_path / "in/ana/b.wav", np.append(demo_samples("sheep"), demo_samples("seep")), text="sheep")
    command("score", "in", "--pattern", "{speaker}/*", "--out", "report.html", "--out", "scores.tsv")

    def check_summary(page, table):
        (truth,) = command("summary", table).rows
        usual = [row["usual_error"] for row in command("summary", table, "--by", "phone").rows]
        _, correct, _, errors, left_out = page.locator("#summary td").all_text_contents()
        assert f"({truth['consonants_correct']} of {truth['consonants']})" in correct
        assert (
            len(errors.splitlines()) == min(len([*filter(None, usual)]), 5)
            and set(errors.splitlines()) <= set(usual)
            and left_out == truth["words_left_out"]
        )

    with opened(tmp_path / "report.html") as page:
        check_summary(page, "scores.tsv")
        page.click("#r0 .word:has-text('red') .phone:has-text('heard W') button")
        page.click("#r0 .word:has-text('rabbit') .good:has-text('T') button")
        page.select_option("#r0 select", "K")
        for _ in range(2):  # and back again
            page.click("#r0 .phone:has-text('DH') button")
        page.check("#r1 label:has-text('Attempt 2') input")
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "corrected.tsv")
        check_summary(page, "corrected.tsv")

    before, after = read_rows(tmp_path / "scores.tsv"), read_rows(tmp_path / "corrected.tsv")
    changes = [
        (b["word"], b["phone"], b["heard"]) for a, b in zip(before, after, strict=True) if a["heard"] != b["heard"]
    ]
    assert changes == [("rabbit", "T", "K"), ("red", "R", "R")] and not any(row["attempts"] for row in after)
    assert [row["utt"] for row in after] == [row["utt"] for row in before]
    adapted = command("adapt", "in", "--ratings", "corrected.tsv", "--out", "ana")
    assert adapted.status == 0 and {"R", "T"} <= set(re.findall(r"\w+", adapted.err.partition("from:")[2]))
