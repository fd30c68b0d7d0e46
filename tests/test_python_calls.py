"""The public calls take arrays, and names or paths for models and corpora."""

import inspect
import pickle
import re
import shutil

import pytest
from support import DEMO, SENTENCE, demo_samples, record

import voxgauge
from voxgauge.model_folder import BUNDLED


def cells(result):
    return [["" if cell is None else str(cell) for cell in row[1:]] for row in result.rows()]


def printed(finished):
    return [list(row.values())[1:] for row in finished.rows]


def test_phones_and_words_of_samples_are_those_that_the_commands_find_in_the_file(command, tmp_path):
    samples, file = demo_samples(), DEMO / "rabbit.flac"
    assert cells(voxgauge.find_phones(samples, 16000)) == printed(command("phones", "recognize", file))
    (tmp_path / "text.txt").write_text(f"{SENTENCE}\nthe sheep is white\n")
    command("train", "ngram", "text.txt", "--out", "lm.arpa")
    decoded = voxgauge.decode_samples(samples, 16000, "lm.arpa")
    assert decoded.text == SENTENCE and cells(decoded) == printed(command("decode", file, "--lm", "lm.arpa"))


def test_a_name_or_a_path_does_what_the_loaded_thing_does(english, tmp_path):
    samples, file = demo_samples(), record(tmp_path / "in/a.wav")
    truth = voxgauge.score_samples(samples, 16000, SENTENCE, model=english).phones
    assert voxgauge.score_samples(samples, 16000, SENTENCE, model=BUNDLED / "english").phones == truth
    assert [scores.phones for scores in voxgauge.score_corpus(tmp_path / "in")] == [truth]
    assert voxgauge.recognize_samples(samples, 16000, "english", words=[SENTENCE, "sheep"]).closest == SENTENCE
    (trial,) = voxgauge.mark_trials([file], "onsets")
    assert trial.onset_ms == voxgauge.find_onset(samples, 16000, model="onsets").onset_ms > 0
    by_name, loaded = (
        voxgauge.find_coughs(samples, 16000, model=x) for x in ("coughs", voxgauge.load_cough_model())
    )
    assert list(by_name.chances) == list(loaded.chances)
    assert pickle.loads(pickle.dumps(voxgauge.score_samples)) is voxgauge.score_samples


def test_a_folder_is_read_again_when_its_model_has_changed(tmp_path):
    def misfit(model):
        return voxgauge.align_samples(demo_samples(), 16000, SENTENCE, model=model).misfit

    for name in "english", "english-gmm":
        shutil.copytree(BUNDLED / name, tmp_path / "model", dirs_exist_ok=True)
        assert misfit(tmp_path / "model") == misfit(name)
    assert misfit("english") != misfit("english-gmm")


def test_every_model_and_corpus_argument_says_what_it_takes():
    checked = 0
    for call in filter(inspect.isfunction, (getattr(voxgauge, name) for name in voxgauge.__all__)):
        parameters = inspect.signature(call).parameters
        for name in filter(re.compile("corpus|trials|.*model|aligner|filterbank|ngrams").fullmatch, parameters):
            if not call.__name__.startswith("load_"):
                arguments = {x.name: None for x in parameters.values() if x.default is x.empty}
                with pytest.raises(voxgauge.UsageError, match=rf"(?s)^{call.__name__} cannot take .*Give"):
                    call(**arguments | {name: (demo_samples(), 16000)})
                checked += 1
    assert checked > 40
    with pytest.raises(voxgauge.UsageError, match="load_trials"):
        voxgauge.mark_trials(voxgauge.load_corpus(DEMO), "onsets")
    with pytest.raises(voxgauge.UsageError, match="load_onset_model"):
        voxgauge.find_onset(demo_samples(), 16000, model=voxgauge.load_model())
