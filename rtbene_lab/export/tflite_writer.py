"""Exports a compact network as a `.tflite` file, so that one runtime serves every network.

The network is run once, and each torch function that it calls adds its operator. Images stay NHWC
in the file, so a network must turn one back to that order before it flattens or returns it. What
the writer cannot express is refused, and `export` compares the rest with torch.
"""

from collections.abc import Callable
from typing import Any

import torch
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from rtbene_lab.export.tflite_graph import Graph
from rtbene_ros.errors import RtbeneError

_NO_CHANGE = ("permute", "float", "dropout")


def to_tflite(network: Any, description: str) -> bytes:
    """A graph with half-precision weights, for one sample of the network's `input_shapes`."""
    recorder = _Recorder()
    inputs = [torch.zeros(1, *shape) for shape in network.input_shapes]
    for tensor in inputs:
        recorder.known[tensor] = recorder.graph.tensor(list(tensor.shape))
    network = network.cpu().eval().requires_grad_(False)
    with recorder:
        output = network(*inputs)
    sources = [recorder.index(tensor) for tensor in inputs]
    return recorder.graph.serialise(sources, [recorder.index(output)], description)


def _require(condition: bool, what: str) -> None:
    if not condition:
        raise RtbeneError(f"cannot export {what} to a .tflite file")


class _Recorder(TorchFunctionMode):
    def __init__(self) -> None:
        self.graph = Graph()
        # A tensor's index, or a convolution that waits for a batch norm to be folded into it.
        self.known: Any = WeakIdKeyDictionary()

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, arguments: Any = (), named: Any = None
    ) -> Any:
        result, name = function(*arguments, **(named or {})), function.__name__.strip("_")
        if isinstance(result, Tensor):
            if name in _NO_CHANGE:
                self.known[result] = self.index(arguments[0])
            else:
                _require(hasattr(self, f"_{name}"), name)
                shape = list((result.permute(0, 2, 3, 1) if result.ndim == 4 else result).shape)
                self.known[result] = getattr(self, f"_{name}")(shape, *arguments, **(named or {}))
        return result

    def index(self, tensor: Tensor) -> int:
        if isinstance(self.known[tensor], tuple):
            self.known[tensor] = self._convolution(*self.known[tensor])
        return self.known[tensor]

    def _weights(self, *tensors: Tensor) -> list[int]:
        return [self.graph.weights(tensor.numpy()) for tensor in tensors]

    def _conv2d(
        self, shape: list[int], source: Tensor, kernel: Tensor, bias: Tensor | None, *layout: Any
    ) -> tuple[Any, ...]:
        strides, paddings, dilations, groups = layout
        _require(groups == 1 and set(dilations) == {1}, "a grouped or dilated convolution")
        _require(len(set(strides)) == len(set(paddings)) == 1, "unequal strides or paddings")
        stride, padding = strides[0], paddings[0]
        bias = torch.zeros(len(kernel)) if bias is None else bias
        if stride == 1 and set(kernel.shape[2:]) == {2 * padding + 1}:  # which spares a copy
            layout = self.index(source), schema.Conv2DOptionsT(schema.Padding.SAME, 1, 1)
        else:
            options = schema.Conv2DOptionsT(schema.Padding.VALID, stride, stride)
            layout = self._padded(source, padding), options
        return shape, *layout, kernel, bias

    def _batch_norm(
        self, _: list[int], source: Tensor, mean: Tensor, variance: Tensor, **named: Any
    ) -> tuple[Any, ...]:
        _require(isinstance(self.known[source], tuple), "a batch norm after no convolution")
        *rest, kernel, bias = self.known[source]
        terms = mean, variance, named["eps"], named["weight"], named["bias"]
        return *rest, *nn.utils.fuse_conv_bn_weights(kernel, bias, *terms)

    def _convolution(
        self, shape: list[int], source: int, options: Any, kernel: Tensor, bias: Tensor
    ) -> int:
        inputs = [source, *self._weights(kernel.permute(0, 2, 3, 1), bias)]
        return self.graph.apply("CONV_2D", inputs, shape, options)

    def _padded(self, source: Tensor, margin: int) -> int:
        if not margin:
            return self.index(source)
        _, channels, height, width = source.shape
        margins = [0, 0], [margin, margin], [margin, margin], [0, 0]
        inputs = [self.index(source), self.graph.sizes(margins)]
        return self.graph.apply(
            "PAD", inputs, [1, height + 2 * margin, width + 2 * margin, channels]
        )

    def _max_pool2d(self, shape: list[int], source: Tensor, size: int, **named: Any) -> int:
        """Right only after a ReLU, since it pads with zeros."""
        stride = named["stride"]
        options = schema.Pool2DOptionsT(schema.Padding.VALID, stride, stride, size, size)
        inputs = [self._padded(source, named["padding"])]
        return self.graph.apply("MAX_POOL_2D", inputs, shape, options)

    def _linear(self, shape: list[int], source: Tensor, weights: Tensor, bias: Tensor) -> int:
        inputs = [self.index(source), *self._weights(weights, bias)]
        return self.graph.apply("FULLY_CONNECTED", inputs, shape, schema.FullyConnectedOptionsT())

    def _relu(self, shape: list[int], source: Tensor, **_: Any) -> int:
        return self.graph.apply("RELU", [self.index(source)], shape)

    def _add(self, shape: list[int], *terms: Tensor) -> int:
        return self.graph.apply("ADD", list(map(self.index, terms)), shape, schema.AddOptionsT())

    def _cat(self, shape: list[int], parts: list[Tensor], dim: int = 0) -> int:
        _require(dim % len(shape) == 1, "a concatenation that is not along the channels")
        options = schema.ConcatenationOptionsT(axis=len(shape) - 1)
        return self.graph.apply("CONCATENATION", list(map(self.index, parts)), shape, options)

    def _flatten(self, shape: list[int], source: Tensor, *_: Any) -> int:
        return self.graph.apply("RESHAPE", [self.index(source), self.graph.sizes(shape)], shape)

    def _mean(self, shape: list[int], source: Tensor, dim: Any = None) -> int:
        _require(dim in ((2, 3), [2, 3]), "a mean that is not over the image")
        inputs = [self.index(source), self.graph.sizes([1, 2])]
        return self.graph.apply("MEAN", inputs, shape, schema.ReducerOptionsT())

    def _interpolate(self, shape: list[int], source: Tensor, *_: Any, **named: Any) -> int:
        plain = named["mode"] == "bilinear" and not (named["align_corners"] or named["antialias"])
        _require(plain, "an interpolation that is not plainly bilinear")
        inputs = [self.index(source), self.graph.sizes(shape[1:3])]
        options = schema.ResizeBilinearOptionsT(halfPixelCenters=True)
        return self.graph.apply("RESIZE_BILINEAR", inputs, shape, options)
