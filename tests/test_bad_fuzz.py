"""Inputs that once broke a parser, run through the targets of fuzz.py."""

import struct

import fuzz
import pytest

from voxgauge import InputError, UsageError, load_corpus, read_audio
from voxgauge.features.ark import read_matrices

FINDS = [
    ("ark", b"a \0BFM " + struct.pack("<bibi", 4, 2, 4, 0), "has 0 columns"),
    ("ark", b"a \0BFM " + struct.pack("<bibi", 4, 0, 4, 2**31 - 1), "columns"),
    ("ark", b"a \0BDM " + struct.pack("<bibid", 4, 1, 4, 1, 1e300), "holds NaN"),
    ("ark", fuzz.MATRIX * 2, "holds a twice"),
    ("scp", b"a a.ark:" + b"9" * 25, "damaged"),
    ("arpa", b"\\" + b"9" * 5000 + b"-grams:", "not an ARPA"),
    ("data_directory", b"r,1 a.wav~a r,1 0,5 1\nb r,1 inf -1\nc r,1 0 1e308", None),
    ("trials", b"word,stimulus_ms\na,-900\nb,-500\nc,1e308", None),
    ("round_trip", b'item [1]:\nintervals [2]: "IntervalTier"', None),
]


@pytest.mark.parametrize(("name", "data", "cause"), FINDS, ids=lambda value: str(value)[:20])
def test_a_find_ends_as_a_result_or_a_named_failure(tmp_path, name, data, cause):
    if cause:
        with pytest.raises(UsageError, match=cause):
            fuzz.TARGETS[name](data, tmp_path)
    else:
        fuzz.attempt(name, data, tmp_path)  # the target holds the assertions


@pytest.mark.parametrize("name", fuzz.TARGETS)
def test_each_target_accepts_its_first_seed(tmp_path, name):
    fuzz.TARGETS[name](fuzz.SEEDS[name][0], tmp_path)


def test_an_indented_key_does_not_end_a_text_archive(tmp_path):
    (tmp_path / "a.ark").write_text("a [ 1 2 ]\n\n  b\t[ 3 4 ]\n")
    assert [(name, x.tolist()) for name, x in read_matrices(tmp_path / "a.ark")] == [
        ("a", [[1, 2]]),
        ("b", [[3, 4]]),
    ]


def test_a_comma_stays_in_a_recordings_name_and_an_endless_time_is_a_named_failure(tmp_path):
    (tmp_path / "a.wav").write_bytes(fuzz.AUDIO)
    (tmp_path / "wav.scp").write_text("r,1 a.wav")
    (tmp_path / "segments").write_text("a r,1 0,5 1\nb r,1 0 1e308")
    first, endless = load_corpus(tmp_path).utterances
    assert read_audio(first).seconds == 0.5
    with pytest.raises(InputError, match="past the end"):
        read_audio(endless)
