"""Tables, lexicons and TextGrids as people and their programs really save them."""

import pytest

from voxgauge import InputError
from voxgauge.corpus.intervals import read_intervals
from voxgauge.corpus.lexicon import read_lexicon
from voxgauge.corpus.tables import read_table
from voxgauge.corpus.textgrid import read_tiers
from voxgauge.corpus.word_list import read_word_list

MEASURES = "utt;speaker;f0;jitter\na;x;210;0,5\nb;y;190;0,25\nc;z;230;\n"


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def column(tmp_path, text, name, how="text"):
    table = read_table(saved(tmp_path / "a.csv", text), {name: ()}, required=[name])
    return [getattr(table, how)(row, name) for row in table.rows]


@pytest.mark.parametrize(
    "foot", ["Total;;630;0,75", "\nMean:;;210;0,38\nSD;;20;0,18\nMax;;230;0,5", ";Summe;630;", "```"]
)
def test_a_foot_of_totals_is_no_recording(tmp_path, foot):
    assert column(tmp_path, MEASURES + foot, "utt") == ["a", "b", "c"]


def test_a_recording_of_the_word_total_or_mean_is_kept(tmp_path, caplog):
    assert column(tmp_path, MEASURES + "mean;;222;0,7\ntotal;;205;0,3", "utt")[3:] == ["mean", "total"]
    assert "line 6 is read as data" in caplog.text
    assert column(tmp_path, "word,syllables\ncat,1\nrabbit,2\naverage,3\ntotal,6", "word")[-1] == "total"


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,200.5", "1.250", "−2.5e1", "１２．５"], [1200.5, 1.25, -25, 12.5]),
        (["1.200,5", "1\u00a0200", "1,250", "1.000.000"], [1200.5, 1200, 1.25, 1e6]),
    ],
)
def test_numbers_are_read_as_the_spreadsheet_showed_them(tmp_path, cells, numbers):
    assert column(tmp_path, "a\tf1\n" + "".join(f"x\t{cell}\n" for cell in cells), "f1", "number") == numbers


@pytest.mark.parametrize("cells", [("1,250", "640"), ("1,250", "980.5"), ("1.250", "980,5")])
def test_a_mark_that_may_set_off_thousands_is_not_guessed(tmp_path, cells):
    with pytest.raises(InputError, match=r"line 2: .* thousands or decimals"):
        column(tmp_path, "a\tf1\n" + "".join(f"x\t{cell}\n" for cell in cells), "f1", "number")


def test_a_speaker_is_one_however_the_accent_was_typed(tmp_path):
    assert set(column(tmp_path, "file,speaker\na,Zo\u00eb\nb,Zoe\u0308", "speaker")) == {"Zoë"}


def test_an_exports_notes_are_not_words_to_say(tmp_path, english):
    path = saved(tmp_path / "a.csv", "# Exported: 2025-04-11\n# Source: lab\nword\nrabbit\n")
    assert read_word_list(path, english.language)[0] == "rabbit"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Pronunciation,Word\nR EH D,red\nAY S,ice\n"),
        ("a.csv", "word,phones,remarks\nred,R EH D,a colour\nice,AY S,\n"),
        ("a.csv", "word,phones,,\nred,R,EH,D\nice,AY,S,\n"),
        ("a.tsv", "No\tWord\tPhones\n1\tred\tR EH D\n2\tice\tAY S\n"),
        ("a.txt", "red\tR EH D\nice cream\tAY S K R IY M\nice\tAY S\n"),
        ("a.txt", "```\nred R EH D\n\ufeffice AY S\n```\n"),
    ],
)
def test_a_lexicon_has_only_its_words_and_their_phones(tmp_path, name, text):
    entries = read_lexicon(saved(tmp_path / name, text))
    assert {word: [" ".join(x.phones) for x in own] for word, own in entries.items()} == {
        "red": ["R EH D"],
        "ice": ["AY S"],
    }


def long_grid(*tiers, size=None):
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        "xmin = 0",
        "xmax = 2",
        "tiers? <exists>",
    ]
    lines += [f"size = {size or len(tiers)}", "item []:"]
    for number, (start, end, label) in enumerate(tiers, 1):
        lines += [f"item [{number}]:", 'class = "IntervalTier"', 'name = "words"', "xmin = 0", "xmax = 2"]
        lines += [
            "intervals: size = 1",
            "intervals [1]:",
            f"xmin = {start}",
            f"xmax = {end}",
            f'text = "{label}" ',
        ]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (("5e-05", "1", "a"), (0.00005, 1, "a")),
        (("-0.25", "0,5", "a"), (-0.25, 0.5, "a")),
        (("0", "1", 'see item [2]! ""Go""\n7'), (0, 1, 'see item [2]! "Go"\n7')),
        (("0", "1", 'say "red" now'), (0, 1, 'say "red" now')),
    ],
)
def test_a_textgrid_gives_the_times_and_labels_that_were_written(tmp_path, written, meant):
    assert read_tiers(saved(tmp_path / "a.TextGrid", long_grid(written))) == [("words", [meant])]


def test_no_tier_of_a_textgrid_is_lost(tmp_path):
    path = saved(tmp_path / "a.TextGrid", long_grid((1, 2, "b"), (0, 1, "a")))
    assert read_intervals(path)[0] == {("a", "words"): [(0, 1, "a"), (1, 2, "b")]}
    with pytest.raises(InputError, match="not a complete TextGrid"):
        read_tiers(saved(path, long_grid((0, 1, "a"), size=2)))
