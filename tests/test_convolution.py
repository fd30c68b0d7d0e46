import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.training.descent import Lesson, descend

shapes = st.tuples(st.integers(1, 12), st.integers(1, 3), st.integers(1, 4))
dilations = st.lists(st.integers(1, 14), min_size=1, max_size=3)


def random_network(inputs, dilations, random):
    empty = Convolutions.untrained(inputs, 5, dilations, 2)
    return Convolutions(tuple(random.normal(0, 0.5, x.shape).astype("f") for x in empty.layers), empty.dilations)


def by_definition(layers, dilations, frames):
    stream = frames @ layers[0][:-1] + layers[0][-1]
    for block, dilation in zip(layers[1:-1], dilations):
        active, taps = np.maximum(stream, 0), np.hsplit(block[:-1], 3)
        for t in range(len(frames)):
            for tap, source in zip(taps, (t, t - dilation, t + dilation)):
                stream[t] += active[source] @ tap if 0 <= source < len(frames) else 0
        stream += block[-1, :5]
    return np.maximum(stream, 0) @ layers[-1][:-1] + layers[-1][-1]


@given(st.integers(0, 999), shapes, dilations)
def test_outputs_and_gradients_match_the_definition_and_its_finite_differences(seed, shape, dilations):
    random = np.random.default_rng(seed)
    network, frames, trace = random_network(shape[2], dilations, random), random.normal(size=shape), []
    outputs = network(frames, trace)
    np.testing.assert_allclose(outputs, by_definition(network.layers, dilations, frames), atol=1e-4)
    np.testing.assert_allclose(network(frames[:, 0]), outputs[:, 0], atol=1e-4)

    weights = random.normal(size=outputs.shape)
    for index, gradient in enumerate(network.gradients(trace, weights)):
        step = random.normal(0, 1e-7, gradient.shape)
        moved = [[x + sign * step if i == index else x for i, x in enumerate(network.layers)] for sign in (1, -1)]
        up, down = (np.vdot(by_definition(layers, dilations, frames), weights) for layers in moved)
        assert 1e7 * np.vdot(gradient, step) == pytest.approx(1e7 * (up - down) / 2, rel=1e-3, abs=1e-3)


def test_descent_learns_a_delay_and_gives_the_same_bits_with_any_number_of_jobs():
    def lessons():
        random = np.random.default_rng(0)
        while True:
            batches = random.normal(size=(2, 30, 4, 1)).astype("f")
            yield [Lesson(x, lambda y, x=x: y - np.pad(x, ((3, 0), (0, 0), (0, 0)))[:-3]) for x in batches]

    start = Convolutions.untrained(1, 8, (1, 2), 1)
    one, two = (descend(start, lessons(), steps=400, rate=0.02, jobs=jobs) for jobs in (1, 2))
    frames = np.random.default_rng(1).normal(size=(100, 1))
    assert np.abs(one(frames)[3:] - frames[:-3]).mean() < 0.1
    assert all(np.array_equal(a, b) for a, b in zip(one.layers, two.layers))
