"""Summaries, targets in IPA and accents."""

import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from support import DEMO, SENTENCE, demo_samples, record

import voxgauge
from voxgauge.corpus.ipa import read_ipa, to_ipa
from voxgauge.pronunciation.summaries import Share

HEADER = "utt,word_index,word,phone_index,phone,start,end,score,verdict,heard,note,speaker,session\n"


def item(name, session, *verdicts, note=""):
    """The word "tree", half a second of pause, and "car"."""
    phones = [(0, "tree", i, p, 0.1 * i) for i, p in enumerate(["T", "R", "IY"])]
    phones += [(1, "car", i, p, 0.8 + 0.1 * i) for i, p in enumerate(["K", "AA", "R"])]
    verdict_of = {"+": "0.9,correct,", "w": "0.1,substituted,W", "-": "0.0,Deleted,"}
    return "".join(
        f"{name},{w},{word},{i},{phone},{start:.1f},{start + 0.1:.1f},{verdict_of[mark]},{note},007,{session}\n"
        for (w, word, i, phone, start), mark in zip(phones, "".join(verdicts))
    )


def test_summaries_match_counts_made_from_the_verdicts(command, tmp_path):
    items = [item("a", "week10", "+++", "+++"), item("b", "week2", "+w+", "++-"), item("c", "week2", "+w+", "+++")]
    items.append(item("d", "week2", "---", "---", note="no speech: only a steady sound"))
    lines = "".join(items).splitlines(keepends=True)
    (tmp_path / "s.csv").write_text(HEADER + "".join(reversed(lines)))

    sessions = command("summary", "s.csv", "--plot", "x.png").rows
    assert [[row[x] for x in ("speaker", "session", "recordings", "silent", "pcc")] for row in sessions] == [
        ["007", "week2", "2", "1", "62.5"],
        ["007", "week10", "1", "0", "100.0"],
    ]
    usual = [row["usual_error"] for row in command("summary", "s.csv", "--by", "phone", "--ipa").rows]
    assert usual[:3] == ["ɹ heard as w, 2 of 3, word-initial", "ɹ left out, 1 of 3, word-final", ""]
    words = command("summary", "s.csv", "--by", "word").rows
    assert [(row["heard"], row["wrong"]) for row in words[2:4]] == [("T W IY", "1"), ("K AA", "1")]
    first, *_, silent = command("summary", "s.csv", "--by", "utterance").rows
    timing = [float(first[x]) for x in ("speaking_rate", "articulation_rate", "pauses", "pause_seconds")]
    assert timing == pytest.approx([2 / 1.1, 2 / 0.6, 1, 0.5], abs=0.01) and silent["speaking_rate"] == ""


@given(st.integers(0, 40), st.integers(1, 40))
def test_the_interval_is_wilsons(right, wrong):
    phones = [
        voxgauge.PhoneScore(*[0] * 7, verdict, *[0] * 5) for verdict in ["correct"] * right + ["deleted"] * wrong
    ]
    truth = scipy.stats.binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert Share.of(phones)[3:] == pytest.approx([100 * truth.low, 100 * truth.high], abs=0.06)


def test_from_recordings_to_progress_and_speakers_are_not_guessed(command, tmp_path):
    record(tmp_path / "in/ana/1/a.wav", demo_samples("wabbit")), record(tmp_path / "in/ana/2/a.wav")
    (
        command("score", "in", "--out", "plain.tsv"),
        command("score", "in", "--pattern", "{speaker}/{session}/*", "-o", "s.tsv"),
    )
    before, after = (float(row["pcc"]) for row in command("summary", "s.tsv").rows)
    assert before < 75 and after == 100
    assert command("summary", "plain.tsv").status == 2
    assert [row["recordings"] for row in command("summary", "plain.tsv", "--speaker", "Ana").rows] == ["2"]


def test_ipa_is_read_as_clinicians_write_it(english):
    phones = english.language.phones[1:]
    assert all(read_ipa(to_ipa(phone), phones) == [phone] for phone in phones)
    assert read_ipa("/ˈt͡ʃʰɜːtʃ.əz/", phones) == ["CH", "ER", "CH", "AH", "Z"]
    assert read_ipa("/ˈkɔːt.ʃn̩/", phones) == ["K", "AO", "T", "SH", "AH", "N"]
    assert read_ipa("kaːta", ["k", "a", "aː", "t"]) == ["k", "aː", "t", "a"]
    with pytest.raises(voxgauge.InputError, match="ɬ"):
        read_ipa("ɬan", phones)


def test_targets_in_ipa_score_as_their_words_do(command, tmp_path):
    def scored(text, *options):
        return [
            (row["phone"], row["score"]) for row in command("score", DEMO / "wabbit.flac", text, *options).rows
        ]

    (tmp_path / "arpabet.txt").write_text("the DH AH\nrabbit R AE B IH T\nis IH Z\n")
    (tmp_path / "ipa.txt").write_text("the ð ə\nrabbit /ˈɹæbɪt/\nis ɪz\n", encoding="utf-8")
    expected = scored(SENTENCE, "--lexicon", "arpabet.txt")
    assert len(expected) == 12 and scored(SENTENCE, "--lexicon", "ipa.txt") == expected == scored(
        "/ðə ˈræbɪt ɪz/ red."
    )
    assert [row["phone"] for row in command("score", DEMO / "sheep.flac", "/ʃip/").rows] == ["SH", "IY", "P"]


def test_a_non_rhotic_accent_may_drop_r_only_where_no_vowel_follows():
    language = voxgauge.load_model(accent="non-rhotic").language

    def accepted(word):
        return {
            " ".join(language.phones[p] for p in variant.phones) for variant in language.look_up(word).variants
        }

    assert accepted("card") == {"K AA R D", "K AA D"} and accepted("red") == {"R EH D"}
    assert accepted("letter") == {"L EH T ER", "L EH T AH"} and accepted("carry") == {"K AE R IY", "K EH R IY"}
    assert {"HH IY", "HH IY AH"} <= accepted("hear") | accepted("here") and "HH AH IY" not in accepted("hurry")
