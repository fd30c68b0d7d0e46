"""Fuzz the parsers. Any error but a `VoxgaugeError` is a find, and so is a result that breaks a promise.

    pip install atheris
    python tests/fuzz.py TARGET -max_total_time=60     # a find is saved as crash-* in the working folder
    python tests/fuzz.py TARGET crash-...              # run it again

Keep each find in `FINDS` of test_bad_fuzz.py, which needs no atheris. libFuzzer exits without cleaning up, so
each run leaves a small folder in TMPDIR.
"""

import contextlib
import functools
import logging
import math
import struct
import sys
import tempfile
import warnings
from pathlib import Path

if __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["voxgauge"]) if __name__ == "__main__" else contextlib.nullcontext():
    from voxgauge import Outputs, Recording, Utterance, load_corpus, load_model, write_data_directory, write_table
    from voxgauge.corpus.audio import read_audio
    from voxgauge.corpus.intervals import read_intervals
    from voxgauge.corpus.lexicon import Lexicon, read_lexicon
    from voxgauge.corpus.ratings import read_grades, read_ratings
    from voxgauge.corpus.records import Interval
    from voxgauge.corpus.tables import read_table
    from voxgauge.corpus.textgrid import format_textgrid, read_tiers
    from voxgauge.corpus.word_list import is_word_list, read_word_list
    from voxgauge.cough.marks import Marks
    from voxgauge.errors import VoxgaugeError
    from voxgauge.features.archive import FeatureArchive
    from voxgauge.features.ark import export_ark, import_ark
    from voxgauge.onset.marks import read_onsets
    from voxgauge.onset.trial_tables import load_trials
    from voxgauge.pronunciation.score_tables import read_scores
    from voxgauge.screening.labels import Labels
    from voxgauge.search.ngram import read_arpa
    from voxgauge.search.notation import parse_grammar

TARGETS, SEEDS = {}, {}
# Coverage cannot see into `float` or a regular expression, so it would never find these.
TOKENS = [
    "nan",
    "inf",
    "-1",
    "1e308",
    "1e999",
    "9" * 25,
    "²",
    "٣",
    "０",
    "\u00a0",
    "\u0301",
    "\u2028",
    "\\ud800",
    "Mean",
]
AUDIO = (Path(__file__).parents[1] / "demo/recordings/tat.flac").read_bytes()
MATRIX = b"a \0BFM " + struct.pack("<bibi4f", 4, 2, 4, 2, 1, 2, 3, 4)


def target(*seeds):
    def register(function):
        TARGETS[function.__name__] = function
        SEEDS[function.__name__] = [seed if isinstance(seed, bytes) else seed.encode() for seed in seeds]
        return function

    return register


def saved(path, data):
    path.write_bytes(data)
    return path


def listen(corpus):
    """Times that were read must lead to that stretch of audio, or to a named failure."""
    for utterance in corpus.utterances[:3]:
        with contextlib.suppress(VoxgaugeError):
            assert read_audio(utterance).seconds <= (utterance.end or math.inf) - utterance.start + 0.01


@functools.cache
def english():
    return load_model("english-gmm").language


@target(MATRIX, "a  [\n 1 2\n 3 4 ]\n", b"a \0BCM " + struct.pack("<ffii4H2B", 0, 1, 2, 1, 0, 1, 2, 3, 9, 200))
def ark(data, folder):
    import_ark(saved(folder / "a.ark", data), folder / "features", overwrite=True)
    export_ark(FeatureArchive(folder / "features"), folder / "b.ark", overwrite=True)


@target("a a.ark:2\nb a.ark:2\n")
def scp(data, folder):
    if b"/" not in data:  # nothing outside the folder is opened
        saved(folder / "a.ark", MATRIX)
        import_ark(saved(folder / "a.scp", data), folder / "features", overwrite=True)


@target("\\data\\\nngram 1=3\nngram 2=1\n\\1-grams:\n-1 </s>\n-99 <s> -0.5\n-1 a -1\n\\2-grams:\n-1 a a\n\\end\\")
def arpa(data, folder):
    ngrams = read_arpa(saved(folder / "lm.arpa", data))
    for words in ngrams.probabilities:
        assert math.isfinite(ngrams.log10(words, words[-1])) and ngrams.order <= 100


@target("read(2)  R EH1 D # past\nred 0.5 R EH D\n", "word,phones,x\nred,R EH D,\n", "a\t1\t.1\t/ɹɛd/\n")
def lexicon(data, folder):
    for name, resolve in ("a.txt", None), ("a.csv", english().resolve):
        with contextlib.suppress(VoxgaugeError):
            entries = read_lexicon(saved(folder / name, data), resolve=resolve)
            packed = Lexicon.of(entries)
            assert all(len(packed[word]) == len(variants) for word, variants in entries.items())


@target("r a.wav\n~a r 0 0.9\nb r 1 -1\n~a the red\n~a 007\n~a 1\n~a.0 DH_B IY\na.1 R EH D\n")
def data_directory(data, folder):
    names = "wav.scp", "segments", "text", "utt2spk", "utt2session", "text-phone"
    for name, part in zip(names, data.replace(b"/", b"").split(b"~") + [b""] * 6):
        saved(folder / name, part)
    saved(folder / "a.wav", AUDIO)
    listen(corpus := load_corpus(folder))
    utterances = corpus.utterances
    write_data_directory(utterances, folder / "copy", overwrite=True)
    if utterances:
        again = load_corpus(folder / "copy")
        assert [(u.name, u.start, u.end) for u in again.utterances] == [
            (u.name, u.start, u.end) for u in utterances
        ]


@target('file,text,speaker\na.wav,"red, blue",007\n', "Class\n\nfile;word\nx\\a;red\n")
def listing(data, folder):
    if b".." not in data:
        saved(folder / "a.wav", b"")
        load_corpus(saved(folder / "a.csv", data.replace(b"/", b"x/").replace(b"\\", b"x\\")))


@target("file,word,stimulus_ms\na.wav,red,250\na.wav,a,1.5e3\n", '[{"file":"a","stim_ms":1},{"file":"a.json#1"}]')
def trials(data, folder):
    if b".." not in data:
        saved(folder / "a.wav", AUDIO)
        path = saved(
            folder / ("a.json" if data[:1] in b"[{" else "a.csv"), data.replace(b"/", b"x/").replace(b"\\", b"x\\")
        )
        for source in folder, folder / "a.wav":
            with contextlib.suppress(VoxgaugeError):
                listen(load_trials(source, table=path).corpus)


@target(
    "utt,word_index,word,phone_index,phone,start,end,score,verdict,word_stress\na,0,r,0,R,0,0.5,1,correct,1\n",
    'file;tier;label;start;end;onset_ms;age\na;cough;x;0,5;"1.200,5";612;3\nb;;x;1;2;700;4\nTotal;;;1,5;;1312;7\n',
    "word\tIPA\nice cream\taɪs kɹim\n",
)
def tables(data, folder):
    path = saved(folder / "a.csv", data)
    readers = read_ratings, read_grades, read_intervals, read_onsets, Marks, is_word_list
    others = lambda x: read_scores([x]), lambda x: Labels(x, "label"), lambda x: read_word_list(x, english())
    for read in (*readers, *others):
        with contextlib.suppress(VoxgaugeError):
            read(path)


@target('File type = "ooTextFile"\n"TextGrid"\n0\n2\n<exists>\n1\n"IntervalTier"\n"a"\n0\n2\n1\n0\n2\n"a ""b"""\n')
def textgrid(data, folder):
    read_tiers(saved(folder / "a.TextGrid", data))


@target('=1+1 <b>"a"\titem [1]: ! \n"IntervalTier"')
def round_trip(data, folder):
    """Any text comes back from a TextGrid and from a table."""
    text = data.decode(errors="ignore").translate(dict.fromkeys([0, 13, 0xFEFF])).strip()
    if text:
        grid = format_textgrid({"words": [Interval(0, 1, text)]}, seconds=1)
        assert read_tiers(saved(folder / "a.TextGrid", grid.encode())) == [("words", [(0, 1, text)])]
        write_table(("utt", "text", "n"), [(text, text, 1)], Outputs([folder / "a.tsv"], overwrite=True))
        table = read_table(folder / "a.tsv", {"utt": (), "text": (), "n": ()}, required=["utt", "text", "n"])
        assert [row.cells for row in table.rows] == [[text, text, "1"]]


@target("It's $1,200.50 at 7:05, the 3rd in 1980s [x] 2.5% /ɹɛd/ naïve-007")
def transcript(data, folder):
    words = english().expected_words(Utterance("a", Recording("a", ""), data.decode(errors="surrogateescape")))
    assert all(variant.phones for word in words for variant in word.variants)


@target("{speaker}/{session}/**{text}_*")
def pattern(data, folder):
    (folder / "ana/week 1").mkdir(parents=True, exist_ok=True)
    saved(folder / "ana/week 1/the_red_rabbit_is_here_2.wav", b"")
    load_corpus(folder / "ana", pattern=data.decode(errors="surrogateescape"), transcripts=False)


@target('[sil] <a | "b c" {a}> (a)')
def grammar(data, folder):
    found = parse_grammar(data.decode(errors="surrogateescape"), ["sil", "a", "b c"])
    assert (found.initial == 0).any() and (found.final == 0).any() and (found.targets < len(found.phones)).all()


def attempt(name, data, folder):
    with contextlib.suppress(VoxgaugeError), warnings.catch_warnings(action="error", category=RuntimeWarning):
        TARGETS[name](data, folder)


if __name__ == "__main__":
    if sys.argv[1:2] not in ([name] for name in TARGETS):
        sys.exit(f"Give one of: {' '.join(TARGETS)}")
    logging.disable()
    with tempfile.TemporaryDirectory() as top:
        name, seeds, work = sys.argv[1], Path(top, "seeds"), Path(top, "work")
        seeds.mkdir(), work.mkdir()
        for number, seed in enumerate(SEEDS[name]):
            saved(seeds / str(number), seed)
        lines = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in TOKENS)
        tokens = saved(Path(top, "tokens"), "".join(f'"{line}"\n' for line in lines).encode())
        corpus = [str(seeds), f"-dict={tokens}"] * all(option.startswith("-") for option in sys.argv[2:])
        atheris.Setup([sys.argv[0], *corpus, "-timeout=20", *sys.argv[2:]], lambda x: attempt(name, x, work))
        atheris.Fuzz()
