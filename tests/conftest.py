import os

import hypothesis
import pytest
from support import TINY, Finished
from threadpoolctl import threadpool_limits
from voxgauge.cli import main

import voxgauge
from voxgauge.copying import augment_corpus

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """As the commands set for themselves. More threads sum in another order, which changes the last bit."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the processes that a test starts
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def english():
    return voxgauge.load_model()


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run `voxgauge ...` in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        status = main.run(main.app, "voxgauge", [str(argument) for argument in arguments])
        finished = Finished(status, *capsys.readouterr())
        assert "unexpected" not in finished.err and "Traceback" not in finished.err
        return finished

    return run


@pytest.fixture(scope="session")
def small_mono(tmp_path_factory):
    """A folder with the tiny corpus as WAV files in `data`, and monophones trained on it in `mono`."""
    folder = tmp_path_factory.mktemp("small")
    augment_corpus(voxgauge.load_corpus(TINY), folder, clean_share=1)
    corpus, language = voxgauge.load_corpus(folder / "data"), voxgauge.load_language("english")
    model = voxgauge.train_monophones(corpus, language, gaussians_per_state=2, iterations=16).model
    voxgauge.save_model(model, folder / "mono")
    return folder
