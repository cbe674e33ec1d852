"""Runs a `.tflite` graph in torch, which is how every network reaches a GPU."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor
from torch.nn import functional

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.architectures.layers import channels_first, channels_last

_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_TYPES = {
    schema.TensorType.FLOAT32: np.float32,
    schema.TensorType.FLOAT16: np.float16,
    schema.TensorType.INT8: np.int8,
    schema.TensorType.INT32: np.int32,
}
_ACTIVATIONS: dict[int, Callable[[Tensor], Tensor]] = {
    schema.ActivationFunctionType.NONE: lambda values: values,
    schema.ActivationFunctionType.RELU: torch.relu,
}


class TorchNetwork:
    """A `Network`. Tensors stay NHWC as in the file, which is torch's channels-last layout.

    Eight-bit weights are widened once. LiteRT also rounds those layers' inputs, and this does not.
    """

    def __init__(self, content: bytes, device: str, threads: int) -> None:
        torch.set_num_threads(threads)
        model = schema.ModelT.InitFromPackedBuf(content, 0)
        graph = model.subgraphs[0]
        self._device = device
        self._inputs, self._outputs = list(graph.inputs), list(graph.outputs)
        self._constants: dict[int, Any] = {}
        for index, tensor in enumerate(graph.tensors):
            if (data := model.buffers[tensor.buffer].data) is not None and len(data):
                values = _dense(tensor, np.frombuffer(data, _TYPES[tensor.type]))
                if values.dtype == np.int8:  # each output channel has its own step
                    values = (values.T * tensor.quantization.scale).T
                if values.dtype == np.int32:  # paddings and shapes stay on the host
                    self._constants[index] = values.tolist()
                else:
                    self._constants[index] = torch.tensor(values).float().to(device)

        self._steps = []
        for operator in graph.operators:
            code = model.operatorCodes[operator.opcodeIndex]
            name = _NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]
            inputs, output = list(operator.inputs), operator.outputs[0]
            if name in ("DEQUANTIZE", "DENSIFY"):  # done above
                self._constants[output] = self._constants[inputs[0]]
            elif name in _OPERATORS:
                self._steps.append((_OPERATORS[name], operator.builtinOptions, inputs, output))
            else:
                raise RtbeneError(f"a model uses {name}, which the torch engine cannot run")

    @torch.inference_mode()
    def __call__(self, *inputs: Array | Tensor) -> list[Array]:
        values = dict(self._constants)
        for index, array in zip(self._inputs, inputs, strict=True):
            values[index] = torch.as_tensor(array, device=self._device)
        for function, options, sources, output in self._steps:
            result = function(options, *(values[index] for index in sources))
            values[output] = _ACTIVATIONS[getattr(options, "fusedActivationFunction", 0)](result)
        return [values[index].cpu().numpy() for index in self._outputs]


def _dense(tensor: Any, values: Array) -> Array:
    """Weights in their full shape. Sparse ones are compressed rows along the last axis."""
    if not tensor.sparsity:
        return values.reshape(tensor.shape)
    last = tensor.sparsity.dimMetadata[-1]
    counts = np.diff(last.arraySegments.values.astype(int))
    dense = np.zeros((len(counts), tensor.shape[-1]), values.dtype)
    dense[np.repeat(np.arange(len(counts)), counts), last.arrayIndices.values] = values
    return dense.reshape(tensor.shape)


def _convolve(options: Any, image: Tensor, kernel: Tensor, bias: Tensor, groups: int) -> Tensor:
    strides = options.strideH, options.strideW
    if options.padding == schema.Padding.SAME:
        rows, columns = (
            max((math.ceil(size / stride) - 1) * stride + reach - size, 0)
            for size, stride, reach in zip(image.shape[1:3], strides, kernel.shape[2:], strict=True)
        )
        if rows or columns:  # an odd margin is larger at the end
            margins = (0, 0, columns // 2, columns - columns // 2, rows // 2, rows - rows // 2)
            image = functional.pad(image, margins)
    result = functional.conv2d(channels_first(image), kernel, bias, strides, groups=groups)
    return channels_last(result)


def _max_pool(options: Any, image: Tensor) -> Tensor:
    window = options.filterHeight, options.filterWidth
    strides = options.strideH, options.strideW
    return channels_last(functional.max_pool2d(channels_first(image), window, strides))


def _resize(options: Any, image: Tensor, size: list[int]) -> Tensor:
    resized = functional.interpolate(
        channels_first(image), size, mode="bilinear", align_corners=options.alignCorners
    )
    return channels_last(resized)


def _depth_to_space(options: Any, image: Tensor) -> Tensor:
    (count, height, width, _), block = image.shape, options.blockSize
    blocks = image.reshape(count, height, width, block, block, -1).transpose(2, 3)
    return blocks.reshape(count, height * block, width * block, -1)


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "ADD": lambda _, first, second: first + second,
    "CONCATENATION": lambda options, *parts: torch.cat(parts, options.axis),
    "CONV_2D": lambda options, image, kernel, bias: _convolve(
        options, image, channels_first(kernel), bias, 1
    ),
    "DEPTHWISE_CONV_2D": lambda options, image, kernel, bias: _convolve(
        options, image, kernel.permute(3, 0, 1, 2), bias, image.shape[3]
    ),
    "DEPTH_TO_SPACE": _depth_to_space,
    "FULLY_CONNECTED": lambda _, values, weights, bias: functional.linear(values, weights, bias),
    "MAX_POOL_2D": _max_pool,
    "MEAN": lambda _, values, axes: values.mean(axes),
    "PAD": lambda _, values, margins: functional.pad(
        values, [side for axis in reversed(margins) for side in axis]
    ),
    "PRELU": lambda _, image, slopes: channels_last(
        functional.prelu(channels_first(image), slopes.flatten())
    ),
    "RELU": lambda _, values: torch.relu(values),
    "RESHAPE": lambda _, values, shape: values.reshape(len(values), *shape[1:]),
    "RESIZE_BILINEAR": _resize,
}
