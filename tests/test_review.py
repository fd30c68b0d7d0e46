"""The review page, in a real browser."""

import csv

import pytest
from browser_support import HOSTILE, needs_browser, opened
from onset_support import NOT_SPEECH, room, trial, vowel, write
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
        with page.expect_download() as download:
            page.click("#save-csv")
        download.value.save_as(tmp_path / "saved.csv")

    with (tmp_path / "saved.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == read_rows(tmp_path / "saved.tsv")
    saved = read_rows(tmp_path / "saved.tsv")
    assert [row["reviewed"] for row in saved] == ["changed", "changed", "", ""]
    assert [row["note"] for row in saved] == [row["note"] for row in before]
    for column in "onset_ms", "rt_ms":
        moves = [float(new[column]) - float(old[column]) for new, old in zip(saved[:2], before)]
        assert moves == pytest.approx([100, 9], abs=0.6)
    assert [mark.is_unchecked for mark in read_onsets(tmp_path / "saved.tsv")] == [False, False, True, True]
    assert "has 2 usable marks" in command("onsets", "tune", "saved.tsv", "--out", "lab").err


def test_a_trial_with_no_onset_opens_on_its_loudest_sound_with_its_word_and_number(command, tmp_path):
    name = "a long name for the folder of one participant/trial_127.wav"
    write(tmp_path / name, trial((0.2, NOT_SPEECH["click"]), (1.1, NOT_SPEECH["beep"])))
    (tmp_path / "trials.csv").write_text(f"file,target\n{name},sheep\n")
    command("onsets", "mark", "trials.csv", "--out", "review.html")
    with opened(tmp_path / "review.html") as page:
        page.wait_for_function("() => sound")
        assert 1100 < page.evaluate("() => centre") < 1300 and "sheep" in page.text_content("#name")
        cell, text = (page.locator(f"#rows span:nth-child(3) {part}").bounding_box() for part in ("", "bdi"))
        assert text["x"] < cell["x"] and text["x"] + text["width"] <= cell["x"] + cell["width"] + 1
