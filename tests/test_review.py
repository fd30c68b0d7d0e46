"""The review page, in a real browser."""

import pytest
from browser_support import HOSTILE, needs_browser, opened
from onset_support import room, trial, vowel, write
from support import read_rows

from voxgauge.onset.marks import read_onsets

pytestmark = needs_browser


def test_a_reviewer_plays_moves_and_saves(command, tmp_path):
    write(tmp_path / "clean.wav", trial((0.5, vowel()))), write(tmp_path / "quiet.wav", room(1))
    write(tmp_path / f"{HOSTILE}.wav", trial((0.3, vowel(0.25)), (1.0, vowel())))
    table = f'file,stimulus_ms,note\nclean,100,"</script>, ""x"""\n{HOSTILE}.wav,100,=1+1\nquiet,100,-2\n,,rest\n'
    (tmp_path / "trials.csv").write_text(table)
    command("onsets", "mark", "trials.csv", "--out", "review.html", "--out", "onsets.tsv")
    before = read_rows(tmp_path / "onsets.tsv")
    with opened(tmp_path / "review.html") as page:
        page.wait_for_function("() => sound")
        assert page.text_content("#name") == f"{HOSTILE}.wav"
        page.keyboard.press("Space")
        assert page.evaluate("() => started[0][1]") == pytest.approx(float(before[1]["onset_ms"]) / 1000)
        for key in "Shift+ArrowRight", "ArrowLeft", "Enter":
            page.keyboard.press(key)

        page.click("#rows div:has-text('clean')")
        page.wait_for_function("() => sound?.duration > 1.5")
        box = page.locator("#near").bounding_box()
        page.mouse.click(box["x"] + 0.75 * box["width"], box["y"] + 50)
        page.on("dialog", lambda dialog: dialog.accept())
        page.reload()
        assert page.text_content("#progress") == "2 of 3 checked"
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "saved.tsv")

    saved = read_rows(tmp_path / "saved.tsv")
    assert [row["reviewed"] for row in saved] == ["changed", "changed", "", ""]
    assert [row["note"] for row in saved] == [row["note"] for row in before]
    for column in "onset_ms", "rt_ms":
        moves = [float(new[column]) - float(old[column]) for new, old in zip(saved[:2], before)]
        assert moves == pytest.approx([100, 9], abs=0.6)
    assert [mark.is_unchecked for mark in read_onsets(tmp_path / "saved.tsv")] == [False, False, True, True]
    assert "has 2 usable marks" in command("onsets", "tune", "saved.tsv", "--out", "lab").err
