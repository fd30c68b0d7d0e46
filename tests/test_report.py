"""The report, in a real browser."""

import pytest
from browser_support import HOSTILE, needs_browser, opened
from support import SENTENCE, demo_samples, record

pytestmark = needs_browser


def test_the_report_plays_a_word_sorts_and_keeps_names_as_text(command, tmp_path):
    record(tmp_path / "in/a.wav"), record(tmp_path / f"in/{HOSTILE}.wav", demo_samples("wabbit"))
    record(tmp_path / "in/z.wav", demo_samples("tat"))
    command("score", "in", "--out", "report.html")
    phones = [row for row in command("score", "in/a.wav", SENTENCE).rows if row["word"] == "rabbit"]
    with opened(tmp_path / "report.html") as page:
        page.click("#r1 .word:has-text('rabbit')")
        _, offset, duration, whole = page.wait_for_function("() => started[0]").json_value()
        assert (offset, offset + duration) == pytest.approx((float(phones[0]["start"]), float(phones[-1]["end"])))
        assert whole == pytest.approx(len(demo_samples()) / 16000, abs=0.001)

        page.click("th:has-text('Mean score')")
        assert page.locator("#overview td a").all_text_contents() == ["z", HOSTILE, "a"]
        page.click("th:has-text('Mean score')")
        assert page.locator("#overview td a").first.text_content() == "a"

        assert "heard W" in page.text_content("#r0 .sentence") and "✗" in page.text_content("#r0 .sentence")
        assert page.evaluate("() => [...document.images].map((image) => image.naturalHeight)") == [128] * 3
