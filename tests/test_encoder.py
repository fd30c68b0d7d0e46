"""The encoders' graphs, against transformers, and what users are told when an encoder is not there."""

import os
import subprocess
import sys

import numpy as np
import pytest
from encoder_support import KINDS, tiny_encoder
from support import DEMO, SENTENCE, demo_samples

from voxgauge import UsageError
from voxgauge.features import encoder as encoders
from voxgauge.features.encoder import Encoder, encoder_input
from voxgauge.jobs.local import sparing


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.06)])
def test_the_graph_gives_the_layers_of_transformers(kind, int8, tolerance, tmp_path, monkeypatch):
    stock = tiny_encoder(kind, tmp_path)
    import torch

    from voxgauge.features import encoder_graph

    real = encoder_graph.Builder
    monkeypatch.setattr(encoder_graph, "Builder", lambda config, weight, **_: real(config, weight, int8=int8))
    opened, random = Encoder.of(str(tmp_path), [0, 2]).open(), np.random.default_rng(0)
    given = random.standard_normal((1, 80, 3000) if kind == "whisper" else (1, 1, 9000), np.float32)
    with torch.no_grad():
        run, tensor = (stock.encoder, given) if kind == "whisper" else (stock, given[0])
        layers = run(torch.from_numpy(tensor), output_hidden_states=True).hidden_states
        truth = torch.cat([torch.nn.functional.layer_norm(layers[k], (32,)) for k in (0, 2)], dim=2).numpy()
    assert np.abs(opened.session.run(None, {"input": given})[0] - truth).mean() < tolerance


@pytest.mark.parametrize("bands", [80, 128])
def test_whispers_input_is_its_own_preprocessors(bands):
    preprocessor, samples = pytest.importorskip("transformers").WhisperFeatureExtractor(bands), demo_samples()
    truth = preprocessor(samples, sampling_rate=16000).input_features[0]
    ours = encoder_input(np.pad(samples, (200, 0)), {"model_type": "whisper", "num_mel_bins": bands})[0]
    assert np.abs(ours[:, 2:80] - truth[:, 2:80]).max() < 1e-3


@pytest.mark.parametrize("kind", KINDS[:2])
def test_rows_keep_time_through_chunks_at_any_gain_and_number_of_jobs(kind, tmp_path):
    tiny_encoder(kind, tmp_path)
    encoder, random = Encoder.of(str(tmp_path), [0]), np.random.default_rng(0)
    for size in 900, 16_000, 16_001, 240_000, 240_001:
        assert sum(map(len, encoder.rows(random.standard_normal(size, np.float32)))) == -(-size // 320)
    plain = random.standard_normal(40 * 16000, np.float32)
    marked = plain.copy()
    marked[1500 * 320 + 100 : 1500 * 320 + 220] = 3
    rows = np.concatenate(list(encoder.rows(plain)))
    with sparing(3):
        assert np.array_equal(rows, np.concatenate(list(encoder.rows(plain))))
    assert np.abs(np.concatenate(list(encoder.rows(plain / 64))) - rows).max() < 1e-3
    assert np.linalg.norm(np.concatenate(list(encoder.rows(marked))) - rows, axis=1).argmax() == 1500


def test_an_unusable_encoder_is_named(tmp_path):
    tiny_encoder("whisper", tmp_path / "a"), tiny_encoder("whisper", tmp_path / "b", seed=1)
    ours = Encoder.of(str(tmp_path / "a"))
    with pytest.raises(UsageError, match="not the encoder that this model was trained on"):
        Encoder("", ours.layers, ours.fingerprint, str(tmp_path / "b")).open()
    with pytest.raises(UsageError, match="Choose from 0 to 3"):
        Encoder.of(str(tmp_path / "a"), [4])
    (weights := tmp_path / "b/model.safetensors").write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(UsageError, match="is damaged"):
        Encoder.of(str(tmp_path / "b"), [1])
    weights.rename(weights.with_name("pytorch_model.bin"))
    with pytest.raises(UsageError, match="never loaded"):
        Encoder.of(str(tmp_path / "b"))


def test_without_the_extra_the_message_says_what_to_install(command, monkeypatch):
    monkeypatch.setattr(encoders, "find_spec", lambda name: None)
    encoders._open.cache_clear()
    done = command("score", DEMO, "--model", "english-neural", "--out", "scores.tsv")
    assert done.status == 2 and 'pip install ".[neural]"' in done.err and not os.path.exists("scores.tsv")


def test_offline_with_no_encoder_the_message_says_how_to_bring_it(tmp_path):
    pytest.importorskip("onnxruntime")
    program = "from voxgauge.cli.main import pv_score; pv_score()"
    done = subprocess.run(
        [sys.executable, "-c", program, DEMO / "rabbit.flac", SENTENCE, "--model", "english-neural"],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "hf download openai/whisper-small" in done.stderr and not done.stdout
