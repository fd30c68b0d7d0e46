import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxgauge import InputError, Recording, UsageError, Utterance, load_language
from voxgauge.corpus.letter_to_sound import train_letter_to_sound
from voxgauge.corpus.lexicon import Lexicon, Pronunciation, read_lexicon


def words(language, text):
    return language.expected_words(Utterance("a", Recording("a", ""), text))


def phones(language, text):
    return [" ".join(language.phones[p] for p in word.variants[0].phones) for word in words(language, text)]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("The RABBIT, is   red!", "the rabbit is red"),
        ("“It’s Ana’s,” she said…", "it's ana's she said"),
        ("'Hello' said the dogs' owner", "hello said the dogs' owner"),
        ("a red-and-blue kite—look", "a red and blue kite look"),
        ("Come in. Mr. Lee is 21.", "come in mr lee is twenty one"),
        ("the 3rd of 1,200 in 1984", "the third of one thousand two hundred in nineteen eighty four"),
        ("007 has $1.50 & 2.5%", "zero zero seven has one dollar fifty cents and two point five percent"),
        ("at 7:05, a 5-year-old", "at seven oh five a five year old"),
        ("yes,no/maybe [laughs] <unk>", "yes no maybe"),
        ("rab\u00adbit\u00a0red", "rabbit red"),
    ],
)
def test_typed_transcripts_become_the_words_that_are_said(english, typed, said):
    assert " ".join(word.label for word in words(english.language, typed)) == said


@given(st.text(max_size=30) | st.text("0123456789$.,:'-%stndh ", max_size=30))
def test_any_text_gives_phones_or_a_named_failure(english, text):
    try:
        assert all(word.variants[0].phones for word in words(english.language, text))
    except InputError as error:
        assert error.advice


def test_a_missing_word_is_guessed_and_marked(english):
    assert phones(english.language, "blicket snorping zibs") == [
        "B L IH K AH T",
        "S N AO R P IH NG",
        "Z IH B Z",
    ] or (phones(english.language, "blicket snorping zibs") == ["B L IH K IH T", "S N AO R P IH NG", "Z IH B Z"])
    assert [word.guessed for word in words(english.language, "blicket red")] == [True, False]


def test_another_script_is_a_named_failure(english):
    with pytest.raises(InputError, match="кролик"):
        words(english.language, "кролик")


def test_letter_to_sound_learns_a_made_up_spelling_system():
    random = np.random.default_rng(0)
    syllables = {"ca": "k a", "ci": "s i", "sho": "ʃ o", "xa": "k s a", "si": "s i", "ho": "h o", "ko": "k o"}
    made = [random.choice(list(syllables), random.integers(2, 6)) for _ in range(500)]
    truth = {"".join(word): tuple(" ".join(syllables[s] for s in word).split()) for word in made}
    unseen = list(truth)[:50]
    model = train_letter_to_sound({word: [Pronunciation(truth[word])] for word in list(truth)[50:]})
    assert [model.guess(word) for word in unseen] == [truth[word] for word in unseen]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cmu.dict", ";;; comment\nREAD  R IY1 D\nREAD(2)  R EH1 D # past\n"),
        ("lexiconp.txt", "!SIL 1 SIL\nread 1 R IY D\nread 0.5 R EH D\n"),
        ("mfa.dict", "read\t0.99\t0.1\t1\t1.02\tR IY1 D\nread\t0.5\t0.3\t2.0\t0.9\tR EH1 D\n<unk>\tspn\n"),
        ("sheet.csv", "My words\r\n\r\nWord;Pronunciation\r\nRead;R IY D\r\n;\r\nread;R EH D\r\n"),
    ],
)
def test_every_lexicon_layout_gives_the_same_pronunciations(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-16")
    entries = read_lexicon(tmp_path / name)
    assert list(entries) == ["read"]
    assert [variant.phones for variant in entries["read"]] == [("R", "IY", "D"), ("R", "EH", "D")]
    assert entries["read"][1].probability == (0.5 if "0.5" in content else 1)


@given(st.sets(st.text("ab'éß中", min_size=1, max_size=4), min_size=1), st.text("ab'éß中", max_size=4))
def test_the_packed_lexicon_behaves_as_a_dictionary(listed, asked):
    entries = {word: [Pronunciation(tuple(word)), Pronunciation(("x",), 0.5)] for word in listed}
    assert dict(Lexicon.of(entries)) == entries
    assert Lexicon.of(entries).get(asked) == entries.get(asked)


def test_a_users_lexicon_replaces_a_word_and_names_an_unknown_phone(english, tmp_path):
    (tmp_path / "mine.txt").write_text("Ana aa1 n ah0\n")
    language = english.language.with_lexicon(tmp_path / "mine.txt")
    assert phones(language, "ana") == ["AA N AH"] and len(words(language, "ana")[0].variants) == 1
    (tmp_path / "mine.txt").write_text("ana AA N AH\nbo B OH\n")
    with pytest.raises(UsageError, match="line 2: the model has no phone 'OH'"):
        english.language.with_lexicon(tmp_path / "mine.txt")


def test_a_language_never_falls_back_to_english(tmp_path):
    (tmp_path / "lexicon.txt").write_text("ma1 m a1\nma3 m a3\nk'an kʼ a1 n\nżal ʐ a1 l\ndwa d v a1\n")
    language = load_language(tmp_path / "lexicon.txt")
    assert phones(language, unicodedata.normalize("NFD", "Ma3, ma1 K’an ŻAL.")) == [
        "m a3",
        "m a1",
        "kʼ a1 n",
        "ʐ a1 l",
    ]
    with pytest.raises(InputError, match="no rules for reading the number 2"):
        words(language, "2")
    with pytest.raises(InputError, match="'the' is not in the lexicon"):
        words(language, "the")
    assert phones(load_language(tmp_path / "lexicon.txt", code="pl"), "2") == ["d v a1"]
