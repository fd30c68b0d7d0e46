import hypothesis
import pytest
from support import Finished
from voxgauge.cli import main

import voxgauge

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
hypothesis.settings.load_profile("seeded")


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
