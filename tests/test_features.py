import os
from pathlib import Path

import kaldi_native_fbank as knf
import kaldi_native_io as kio
import numpy as np
import pytest
import scipy.signal
import soxr
from hypothesis import given
from hypothesis import strategies as st
from support import DEMO, demo_samples, record

import voxgauge
from voxgauge.corpus.audio import Audio
from voxgauge.features.archive import FeatureArchive
from voxgauge.features.ark import read_matrices
from voxgauge.features.bandwidth import bandwidth
from voxgauge.features.mfcc import Mfcc
from voxgauge.features.spectra import Filterbank


@pytest.fixture
def mfcc(english):
    return english.bands[0].emissions.front_end


@given(st.integers(0, 999), st.sampled_from([8, 64, 512]), st.integers(1, 200), st.integers(600, 3000))
def test_power_spectra_match_numpy(seed, size, hop, length):
    random = np.random.default_rng(seed)
    samples, window = random.normal(size=length).astype("f"), random.random(random.integers(2, size + 1))
    powers = Filterbank(window, np.eye(size // 2 + 1), hop=hop)(samples)
    padded = np.pad(samples, 600, "symmetric")
    starts = 600 + np.arange(powers.shape[1]) * hop + hop // 2 - len(window) // 2
    frames = padded[starts[:, None] + np.arange(len(window))]
    truth = np.abs(np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window, size)) ** 2
    assert abs(powers.shape[1] - length / hop) <= 0.5
    np.testing.assert_allclose(powers.T, truth, atol=1e-4 * truth.max())


def test_cepstra_match_kaldis():
    samples, settings = demo_samples(), Mfcc(floor_db=300)
    options = knf.MfccOptions()
    options.frame_opts.dither, options.frame_opts.snip_edges = 0, False
    options.use_energy, options.cepstral_lifter = False, 0
    options.mel_opts.num_bins, options.mel_opts.low_freq, options.mel_opts.high_freq = settings.bands, 60, 7600
    peer = knf.OnlineMfcc(options)
    peer.accept_waveform(16000, (32768 * samples).tolist())
    peer.input_finished()
    truth = np.array([peer.get_frame(index) for index in range(peer.num_frames_ready)])
    ours = settings.raw_cepstra(Audio(samples, 16000))[0].T
    truth[:, 0] -= (truth - ours)[:, 0].mean()  # ours are relative to the speech level
    np.testing.assert_allclose(ours, truth, atol=5e-3)


def test_deltas_are_least_squares_slopes(mfcc):
    features = mfcc(Audio(demo_samples(), 16000))
    slopes = scipy.signal.savgol_filter(features[:, :40], 5, 1, deriv=1, axis=0)
    assert features.shape[1] == 60
    np.testing.assert_allclose(features[2:-2, 20:], slopes[2:-2], atol=1e-4)


@pytest.mark.parametrize(("gain", "padding"), [(0.01, 0), (1, 5), (1.9, 1)])
def test_a_words_features_depend_on_neither_gain_nor_the_silence_around_it(mfcc, gain, padding):
    word = demo_samples("sheep")
    plain = mfcc(Audio(word, 16000))
    changed = mfcc(Audio(np.pad(gain * word, padding * 16000), 16000))[padding * 100 :][: len(plain)]
    np.testing.assert_allclose(changed[8:-8], plain[8:-8], atol=0.02)


def test_a_long_recording_loses_its_channel_and_gets_unit_variance(mfcc):
    speech = np.tile(np.concatenate([demo_samples(name) for name in ("rabbit", "sheep")]), 20)
    audio = Audio(speech, 16000)
    statics, weights = mfcc(audio)[:, :13], mfcc.raw_cepstra(audio)[1]
    np.testing.assert_allclose(np.average(statics, 0, weights), 0, atol=0.04)
    np.testing.assert_allclose(np.average(statics**2, 0, weights), 1, atol=0.3)


def test_telephone_audio_is_recognised_at_any_rate():
    narrow = soxr.resample(demo_samples(), 16000, 8000)
    assert bandwidth(Audio(demo_samples(), 16000)) == 8000
    assert bandwidth(Audio(narrow, 8000)) == bandwidth(Audio(soxr.resample(narrow, 8000, 44100), 44100)) == 4000


def stored(folder):
    return {entry.name: entry.frames.tobytes() for entry in FeatureArchive(folder)}


def test_stored_features_do_not_depend_on_jobs_or_shards(command):
    command("features", "compute", DEMO, "one", "--jobs", 1)
    for shard in 1, 2, 3:
        command("features", "compute", DEMO, "many", "--jobs", 2, "--shard", f"{shard}/3")
    assert len(stored("one")) == 6 and stored("one") == stored("many")
    command("features", "compute", DEMO, "many")
    assert len(list(FeatureArchive("many").folder.glob("*.h5"))) == 1


def test_features_of_a_changed_recording_are_not_reused(command, tmp_path):
    path = record(tmp_path / "in/a.wav")
    command("features", "compute", "in", "features", "--model", "english")
    assert command("align", "in", "--features", "features").out == command("align", "in").out
    assert FeatureArchive("features").get(voxgauge.load_corpus("in").utterances[0]) is not None
    record(path, np.roll(demo_samples(), 1600))
    os.utime(path, ns=(1, 1))
    assert command("align", "in", "--features", "features").out == command("align", "in").out


def test_a_model_refuses_features_with_other_settings(command):
    command("features", "compute", DEMO, "features")
    finished = command("align", DEMO, "--features", "features")
    assert finished.status == 2 and "not made with this model's settings" in finished.err


def test_kaldi_reads_our_ark_and_we_read_it_back(command):
    command("features", "compute", DEMO, "features")
    command("features", "export", "features", "feats.ark")
    with kio.SequentialFloatMatrixReader("scp:feats.scp") as reader:
        assert {name: matrix.tobytes() for name, matrix in reader} == stored("features")
    command("features", "import", "feats.scp", "again")
    assert stored("again") == stored("features")


@pytest.mark.parametrize("kind", ["float", "double", "text", "kSpeechFeature", "kTwoByteAuto", "kOneByteAuto"])
def test_we_read_every_kind_of_kaldi_matrix(tmp_path, kind):
    matrix, ark = np.random.default_rng(0).normal(size=(50, 7)).astype("f"), tmp_path / "a.ark"
    if kind.startswith("k"):
        with kio.CompressedMatrixWriter(f"ark:{ark}") as writer:
            writer.write("one", matrix, getattr(kio.CompressionMethod, kind))
    else:
        writer_class = kio.DoubleMatrixWriter if kind == "double" else kio.FloatMatrixWriter
        with writer_class(f"ark{',t' * (kind == 'text')}:{ark}") as writer:
            writer.write("one", matrix.astype("d" if kind == "double" else "f"))
    with kio.SequentialFloatMatrixReader(f"ark:{ark}") as reader:
        truth = [matrix.copy() for _, matrix in reader]
    ((name, found),) = read_matrices(ark)
    assert name == "one"
    np.testing.assert_allclose(found, truth[0], atol=1e-4)


@pytest.mark.parametrize(
    "content", [b"a \0BFM \x04\xff\xff\xff\x7f\x04\x02\0\0\0", b"a PKL\x80\x04", b"a [ 1 2\n 3 ]", b""]
)
def test_a_damaged_ark_is_refused(command, tmp_path, content):
    (tmp_path / "bad.ark").write_bytes(content)
    assert command("features", "import", "bad.ark", "features").status == 2
    assert not list(tmp_path.glob("features/*.h5"))


def test_an_archive_of_the_second_format_opens_whole():
    archive = FeatureArchive(Path(__file__).with_name("archive2"))
    ((name, frames, seconds, _),) = archive
    assert (name, frames.ravel().tolist(), seconds) == ("007", list(range(12)), 0.04)
    assert archive.front_end == Mfcc(cepstra=1, prior_mean=(2.0,), prior_variance=(3.0,), warp=1.1)
