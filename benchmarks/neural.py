"""Time whole `pv-score --model english-neural` beside a bare forward pass of stock transformers.

usage: neural.py DATA [COUNT]

DATA is a transcribed corpus, of which COUNT recordings (60) are used. Both sides read the same WAV files and get
every core. The peers' time leaves out their start-up; ours includes it. It needs torch and transformers.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from timing import BIN, median_cost, print_header, print_row

import voxgauge
from voxgauge.copying import augment_corpus


def stock_seconds(name: str, recordings: list, *, padded: bool = True) -> tuple[float, float]:
    import torch
    from transformers import AutoFeatureExtractor, AutoModel

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    model, prepare = AutoModel.from_pretrained(name).eval(), AutoFeatureExtractor.from_pretrained(name)
    inputs = [prepare(samples, sampling_rate=16000, return_tensors="pt") for samples in recordings]
    cpu, wall = time.process_time(), time.perf_counter()
    with torch.inference_mode():
        for samples, given in zip(recordings, inputs):
            if "whisper" not in name:
                model(given.input_values)
            elif padded:
                model.encoder(given.input_features)
            else:  # the stock encoder refuses less than 30 s, so its twelve layers are called by hand
                rows = torch.zeros(1, len(samples) // 320, model.config.d_model).normal_()
                for layer in model.encoder.layers:
                    rows = layer(rows, None)
    return time.process_time() - cpu, time.perf_counter() - wall


def main(source: str, count: str = "60") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        augment_corpus(voxgauge.load_corpus(source).at_most(int(count)), folder, clean_share=1)
        recordings = [voxgauge.read_audio(u).at(16000) for u in voxgauge.load_corpus(folder / "data").utterances]
        call = [BIN / "pv-score", folder / "data", "--model", "english-neural", "--out", folder / "scores.tsv"]
        ours = median_cost(call)
    seconds = sum(map(len, recordings)) / 16000
    print(f"{len(recordings)} recordings, {seconds:.0f} s; ours peaks at {ours.peak_mb:.0f} MB")
    print_header("Program", "CPU s", "Wall s", "Ours is faster by")
    print_row("pv-score", ours.cpu_seconds, ours.wall_seconds, "")
    for title, name, padded in (
        ("whisper-small's encoder, stock", "openai/whisper-small", True),
        ("whisper-small's layers, with no padding", "openai/whisper-small", False),
        ("wav2vec2-base, stock", "facebook/wav2vec2-base-960h", True),
    ):
        cpu, wall = stock_seconds(name, recordings, padded=padded)
        print_row(title, cpu, wall, wall / ours.wall_seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
