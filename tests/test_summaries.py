"""Summaries, targets in IPA and accents."""

import re

import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from support import DEMO, SENTENCE, demo_samples, read_rows, record

import voxgauge
from voxgauge.corpus.ipa import read_ipa, to_ipa
from voxgauge.pronunciation.example_words import example_words
from voxgauge.pronunciation.summaries import Share

HEADER = "utt,word_index,word,phone_index,phone,start,end,score,verdict,heard,note,speaker,session\n"


def item(name, session, *verdicts, note="", speaker="007"):
    """The word "tree", half a second of pause, and "car"."""
    phones = [(0, "tree", i, p, 0.1 * i) for i, p in enumerate(["T", "R", "IY"])]
    phones += [(1, "car", i, p, 0.8 + 0.1 * i) for i, p in enumerate(["K", "AA", "R"])]
    verdict_of = {"+": "0.9,correct,", "w": "0.1,substituted,W", "-": "0.0,Deleted,"}
    rest = f"{note},{speaker},{session}\n"
    return "".join(
        f"{name},{w},{word},{i},{phone},{start:.1f},{start + 0.1:.1f},{verdict_of[mark]},{rest}"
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
    assert [(row["heard"], row["wrong"]) for row in words[4:6]] == [("T W IY", "1"), ("K AA", "1")]
    silent, *_, first = command("summary", "s.csv", "--by", "utterance").rows
    timing = [float(first[x]) for x in ("speaking_rate", "articulation_rate", "pauses", "pause_seconds")]
    assert timing == pytest.approx([2 / 1.1, 2 / 0.6, 1, 0.5], abs=0.01) and silent["speaking_rate"] == ""


@pytest.mark.parametrize(
    ("listed", "in_time", "in_paths"),
    [
        ("September October November", "September October November", False),
        ("pre mid post", "pre mid post", True),
        ("14/09 5/10", "14/09 5/10", False),
        ("09/11/2026 12/10/2026 14/09/2026", "14/09/2026 12/10/2026 09/11/2026", False),
        ("01/05/2027 12/20/2026", "12/20/2026 01/05/2027", False),
        ("12/10/2026 09/11/2026", "12/10/2026 09/11/2026", False),
        ("2027-01-05 2026-12-20", "2026-12-20 2027-01-05", False),
        ("week10 week6 week2", "week2 week6 week10", False),
        ("term1week10 term1week2 term2week1", "term1week2 term1week10 term2week1", True),
    ],
)
def test_sessions_come_in_order_of_time(command, tmp_path, listed, in_time, in_paths):
    names = listed.split()
    items = [item(f"{name}/a" if in_paths else 9 - k, name, "++++++") for k, name in enumerate(names)]
    (tmp_path / "s.csv").write_text(HEADER + item("x", names[-1], "++++++", speaker="0 late") + "".join(items))
    finished = command("summary", "s.csv")
    assert [row["session"] for row in finished.rows[1:]] == in_time.split() and not finished.err


def test_folders_whose_names_give_no_order_are_pointed_out(command, tmp_path):
    (tmp_path / "s.csv").write_text(HEADER + item("post/a", "post", "++++++") + item("pre/a", "pre", "++++++"))
    assert "order of their names: post, pre" in command("summary", "s.csv").err


@pytest.fixture
def class_table(tmp_path):
    items = [item("a", "Week 1", "+w++++", speaker="Ana"), item("b", "week 1", "+w++++", speaker="ana")]
    items += [item("c", "Week 1", "+w++++", speaker="José"), item("d", "Week 1", "-+++++", speaker="Li")]
    (tmp_path / "class.csv").write_text(HEADER + "".join(items), encoding="utf-8")
    return tmp_path / "class.csv"


def test_a_speaker_is_one_person_in_any_case_and_can_be_picked_out(command, class_table):
    def counts(*options):
        return [(row["speaker"], row["recordings"]) for row in command("summary", class_table, *options).rows]

    assert counts() == [("Ana", "2"), ("José", "1"), ("Li", "1")]
    assert "Ana, José, Li." in command("summary", class_table, "--speaker", "Ben").err
    with class_table.open("a") as table:
        table.write(item("nobody's", "Week 1", "++++++", speaker=""))
    assert counts("--speaker", "JOSE\u0301") == [("José", "1")]


def test_the_class_summary_pools_speakers_and_puts_recurring_errors_first(command, class_table, tmp_path):
    rows = command("summary", class_table, "--by", "class", "--plot", "class.svg").rows
    columns = "phone", "speakers", "speakers_wrong", "count", "correct", "usual_error"
    assert [[row[x] for x in columns] for row in rows[:2]] == [
        ["R", "3", "2", "8", "5", "R heard as W, 3 of 8"],
        ["T", "3", "1", "4", "3", "T left out, 1 of 4"],
    ]
    command("summary", class_table, "--by", "phone", "--plot", "own.svg")
    assert "All speakers" in (tmp_path / "class.svg").read_text()
    assert "R initial" in (tmp_path / "own.svg").read_text()


def test_one_speakers_page_shows_their_progress_and_no_one_else(command, tmp_path):
    for name, said in ("b1", "wabbit"), ("a2", "rabbit"), ("Ben Okafor", "rabbit"):
        record(tmp_path / f"{name}.wav", demo_samples(said), text=None)
    rows = "b1.wav,Ana,pre", "Ben Okafor.wav,Ben Okafor,pre", "a2.wav,ana,post", "Ben Okafor 2.wav,Ben Okafor,post"
    (tmp_path / "class.csv").write_text("file,speaker,session,text\n" + "".join(f"{x},{SENTENCE}\n" for x in rows))
    finished = command("score", "class.csv", "--speaker", "Ana", "-o", "ana.html", "-o", "ana.tsv")
    page = (tmp_path / "ana.html").read_text(encoding="utf-8")
    assert {row["utt"] for row in read_rows(tmp_path / "ana.tsv")} == {"b1", "a2"}
    assert "Ben Okafor" not in page and page.count("data-sound=") == 2 and "Ben Okafor 2" in finished.err
    before, after = re.search(r"Ana, pre: ([\d.]+)%; Ana, post: ([\d.]+)%", page).groups()
    assert float(before) < 75 and float(after) == 100 and "as in three" in page

    command("score", "class.csv", "--share", "-o", "shared.html")
    page = (tmp_path / "shared.html").read_text(encoding="utf-8")
    assert f"Speaker 1, Session 1: {before}%; Speaker 1, Session 2: {after}%" in page
    assert not re.search(r"\b(Ana|ana|Okafor|pre|post)\b[,&]", page)


def test_each_example_word_holds_its_sound_in_the_dictionary(english):
    language = english.language
    examples = example_words(language.phones[1:])
    assert len(examples) == 39 and not example_words(["B", "D", "R"])
    for phone, word in examples.items():
        assert all(language.phones.index(phone) in variant.phones for variant in language.look_up(word).variants)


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
