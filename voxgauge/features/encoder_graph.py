"""The first layers of a pretrained speech encoder, as an ONNX graph built straight from its weights.

Activations are (1, rows, width), and a row lasts 20 ms. Building the graph here, where others export it from
PyTorch, spares users that install and its seconds of start-up, and leaves out every layer that is not read.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from voxgauge.arrays import Floats

_RUNTIME = "com.microsoft"
_LARGEST_WEIGHT = 63
"""Seven bits: with eight, the sums of products overflow on processors that have AVX2 and no VNNI."""


class Builder:
    def __init__(self, config: Mapping[str, Any], weight: Callable[[str], Floats | None], *, int8: bool) -> None:
        self._config, self._weight, self._int8 = config, weight, int8
        self._nodes: list[Any] = []
        self.arrays: dict[str, np.ndarray] = {}
        """The graph only names its weights, so that they are not copied into it."""

    def graph(self, layers: Sequence[int]) -> bytes:
        """Map `input` to the outputs of these layers, each normalised, side by side. Layer 0 feeds layer 1."""
        is_whisper = self._config["model_type"] == "whisper"
        stream, taps = self._whisper_stem() if is_whisper else self._wav2vec2_stem(), []
        for layer in range(max(layers) + 1):
            if layer:
                stream = (self._whisper_layer if is_whisper else self._wav2vec2_layer)(stream, layer - 1)
            if layer in layers:
                ones = np.ones(self._config["width"], np.float32)
                taps.append(self._op("LayerNormalization", stream, ones))
        output = self._op("Concat", *taps, axis=2)
        stored = []
        for name, array in self.arrays.items():
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            stored.append(TensorProto(name=name, data_type=kind, dims=array.shape, data_location="EXTERNAL"))
            stored[-1].external_data.add(key="location", value="memory")
        ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("input", output))
        graph = helper.make_graph(self._nodes, "encoder", next(ends), next(ends), stored)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString())

    def _whisper_stem(self) -> str:
        """The input is (1, mel bands, frames). Whisper pads it to 30 s, and we take only the positions in use."""
        x = self._gelu(self._convolution("input", "encoder.conv1", pads=[1, 1]))
        x = self._turned(self._gelu(self._convolution(x, "encoder.conv2", pads=[1, 1], strides=[2])))
        rows = self._op("Shape", x, start=1, end=2)
        return self._op(
            "Add", x, self._op("Slice", self._get("encoder.embed_positions.weight"), self._ints(0), rows)
        )

    def _whisper_layer(self, x: str, index: int) -> str:
        name, heads = f"encoder.layers.{index}", self._config["encoder_attention_heads"]
        normal = self._norm(x, f"{name}.self_attn_layer_norm")
        x = self._op("Add", x, self._attention(normal, f"{name}.self_attn", heads))
        normal = self._norm(x, f"{name}.final_layer_norm")
        return self._op("Add", x, self._feed_forward(normal, f"{name}.fc1", f"{name}.fc2"))

    def _wav2vec2_stem(self) -> str:
        """The input is (1, 1, samples)."""
        config, x = self._config, "input"
        for index, stride in enumerate(config["conv_stride"]):
            name = f"feature_extractor.conv_layers.{index}"
            x = self._convolution(x, f"{name}.conv", strides=[stride])
            if config["feat_extract_norm"] == "layer":
                x = self._turned(self._norm(self._turned(x), f"{name}.layer_norm"))
            elif index == 0:
                x = self._op("InstanceNormalization", x, *self._affine(f"{name}.layer_norm"))
            x = self._gelu(x)
        x = self._turned(x)
        if config.get("feat_proj_layer_norm", True):
            x = self._norm(x, "feature_projection.layer_norm")
        x, name = self._linear(x, "feature_projection.projection"), "encoder.pos_conv_embed.conv"
        older = self._weight(f"{name}.weight_g") is not None
        parts = ("weight_g", "weight_v") if older else (f"parametrizations.weight.original{k}" for k in (0, 1))
        size, direction = (self._get(f"{name}.{part}") for part in parts)
        kernel = direction * (size / np.linalg.norm(direction, axis=(0, 1), keepdims=True))
        settings = {"group": config["num_conv_pos_embedding_groups"]}
        settings["pads"] = [kernel.shape[2] // 2, (kernel.shape[2] - 1) // 2]
        positions = self._op("Conv", self._turned(x), kernel, self._get(f"{name}.bias"), **settings)
        x = self._op("Add", x, self._turned(self._gelu(positions)))
        return x if config["do_stable_layer_norm"] else self._norm(x, "encoder.layer_norm")

    def _wav2vec2_layer(self, x: str, index: int) -> str:
        name, heads = f"encoder.layers.{index}", self._config["num_attention_heads"]
        dense = f"{name}.feed_forward.intermediate_dense", f"{name}.feed_forward.output_dense"
        steps: dict[str, Callable[[str], str]] = {
            f"{name}.layer_norm": lambda x: self._attention(x, f"{name}.attention", heads),
            f"{name}.final_layer_norm": lambda x: self._feed_forward(x, *dense),
        }
        for norm, step in steps.items():
            if self._config["do_stable_layer_norm"]:
                x = self._op("Add", x, step(self._norm(x, norm)))
            else:
                x = self._norm(self._op("Add", x, step(x)), norm)
        return x

    def _attention(self, x: str, name: str, heads: int) -> str:
        parts = (self._linear(x, f"{name}.{part}_proj") for part in "qkv")
        mixed = self._op("MultiHeadAttention", *parts, num_heads=heads, domain=_RUNTIME)
        return self._linear(mixed, f"{name}.out_proj")

    def _feed_forward(self, x: str, first: str, second: str) -> str:
        x = self._gelu(self._linear(x, first))
        if not self._int8:
            return self._linear(x, second)
        # A few rows are hundreds of times the others here, and would take all eight bits for themselves.
        peaks = self._op("Max", self._op("ReduceMax", x, axes=[2]), np.full(1, 0.5, np.float32))
        product = self._linear(self._op("Div", x, peaks), second, with_bias=False)
        return self._op("Add", self._op("Mul", product, peaks), self._get(f"{second}.bias"))

    def _linear(self, x: str, name: str, *, with_bias: bool = True) -> str:
        matrix, bias = self._get(f"{name}.weight"), self._weight(f"{name}.bias") if with_bias else None
        if not self._int8:
            x = self._op("MatMul", x, matrix.T)
            return x if bias is None else self._op("Add", x, bias)
        steps = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        whole = np.rint(matrix / steps[:, None]).astype(np.int8).T
        extra: tuple[str | Floats, ...] = () if bias is None else ("", bias)
        return self._op("DynamicQuantizeMatMul", x, whole, steps, *extra, domain=_RUNTIME)

    def _convolution(self, x: str, name: str, **settings: Any) -> str:
        bias = self._weight(f"{name}.bias")
        return self._op("Conv", x, self._get(f"{name}.weight"), "" if bias is None else bias, **settings)

    def _norm(self, x: str, name: str) -> str:
        return self._op("LayerNormalization", x, *self._affine(name))

    def _affine(self, name: str) -> tuple[Floats, Floats]:
        return self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _gelu(self, x: str) -> str:
        return self._op("Gelu", x, domain=_RUNTIME)

    def _turned(self, x: str) -> str:
        return self._op("Transpose", x, perm=[0, 2, 1])

    def _ints(self, *values: int) -> str:
        return self._op("Constant", value_ints=values)

    def _get(self, name: str) -> Floats:
        if (array := self._weight(name)) is None:
            raise KeyError(name)
        return array

    def _op(self, kind: str, *inputs: str | np.ndarray, **settings: Any) -> str:
        names = []
        for given in inputs:
            names.append(given if isinstance(given, str) else f"array{len(self.arrays)}")
            if not isinstance(given, str):
                self.arrays[names[-1]] = np.ascontiguousarray(given)
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **settings))
        return output
