"""The same voice measures by Praat, with its usual settings."""

import numpy as np


def praat_measures(sound):
    from parselmouth.praat import call

    pitch, points = (
        sound.to_pitch(pitch_floor=75, pitch_ceiling=600),
        call(sound, "To PointProcess (periodic, cc)", 75, 600),
    )
    f0, limits = call(pitch, "Get quantile", 0, 0, 0.5, "Hertz"), (0, 0, 0.0001, 0.02, 1.3)
    ceiling = min(5000 if f0 < 165 else 5500, sound.sampling_frequency / 2)
    formants = sound.to_formant_burg(max_number_of_formants=min(ceiling // 1000, 5), maximum_formant=ceiling)
    cepstra = call(sound, "To PowerCepstrogram", 60, 0.01, min(5000, sound.sampling_frequency / 2), 50)
    return {
        "f0_median": f0,
        "jitter_local": 100 * call(points, "Get jitter (local)", *limits),
        "jitter_rap": 100 * call(points, "Get jitter (rap)", *limits),
        "shimmer_local": 100 * call([sound, points], "Get shimmer (local)", *limits, 1.6),
        "shimmer_apq5": 100 * call([sound, points], "Get shimmer (apq5)", *limits, 1.6),
        "hnr": call(sound.to_harmonicity_cc(), "Get mean", 0, 0),
        "cpps": call(
            cepstra,
            "Get CPPS",
            "no",
            0.03,
            0.0005,
            60,
            500,
            0.05,
            "parabolic",
            0.001,
            0,
            "Straight",
            "Least squares",
        ),
        **{f"f{k}": call(formants, "Get quantile", k, 0, 0, "hertz", 0.5) for k in (1, 2, 3)},
    }


def rank_correlations(ours, theirs):
    from scipy.stats import spearmanr

    pairs = {name: np.array([(a[name], b[name]) for a, b in zip(ours, theirs)], float).T for name in theirs[0]}
    return {name: spearmanr(*pair, nan_policy="omit").statistic for name, pair in pairs.items()}
