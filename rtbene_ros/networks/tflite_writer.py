"""Exports an `EyeNet` as a `.tflite` file, so that one runtime serves every network."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from rtbene_ros.arrays import Array
from rtbene_ros.networks.eye_net import EyeNet

_TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "float16": schema.TensorType.FLOAT16,
    "int32": schema.TensorType.INT32,
}


def to_tflite(network: EyeNet, description: str) -> bytes:
    network = network.cpu().eval()
    graph = _Graph()
    patch = graph.tensor([1, network.patch.height, network.patch.width, 1])
    head = graph.tensor([1, 2])

    features = patch
    layers = list(network.trunk)
    for convolution, norm in zip(layers[::3], layers[1::3], strict=True):
        features = graph.convolution_relu(features, fuse_conv_bn_eval(convolution, norm))  # type: ignore[type-var, arg-type]
    flat = [1, network.from_eye.in_features]
    features = graph.apply("RESHAPE", [features, graph.constant(np.array(flat, np.int32))], flat)

    value = graph.linear(features, network.from_eye)
    if network.from_head:
        terms = [value, graph.linear(head, network.from_head)]
        value = graph.apply("ADD", terms, graph.shape(value), schema.AddOptionsT())
    for layer in network.decide:
        if isinstance(layer, nn.Linear):
            value = graph.linear(value, layer)
        else:
            value = graph.apply("RELU", [value], graph.shape(value))
    return graph.serialise([patch, head], [value], description)


class _Graph:
    """A TFLite graph under construction. Tensors are known by their index."""

    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._buffers = [schema.BufferT()]  # the first is empty by convention
        self._operators: list[Any] = []
        self._codes: list[int] = []

    def shape(self, tensor: int) -> list[int]:
        return list(self._tensors[tensor].shape)

    def tensor(self, shape: list[int], kind: str = "float32", buffer: int = 0) -> int:
        name = f"t{len(self._tensors)}"
        self._tensors.append(
            schema.TensorT(shape=shape, type=_TYPES[kind], buffer=buffer, name=name)
        )
        return len(self._tensors) - 1

    def constant(self, values: Array) -> int:
        self._buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        return self.tensor(list(values.shape), values.dtype.name, len(self._buffers) - 1)

    def weights(self, values: Tensor | None) -> int:
        """Stored at half precision, and widened once when the file is loaded."""
        assert values is not None
        stored = self.constant(values.detach().half().numpy())
        return self.apply("DEQUANTIZE", [stored], self.shape(stored))

    def apply(self, name: str, inputs: list[int], shape: list[int], options: Any = None) -> int:
        code = getattr(schema.BuiltinOperator, name)
        if code not in self._codes:
            self._codes.append(code)
        output = self.tensor(shape)
        operator = schema.OperatorT(self._codes.index(code), inputs, [output])
        if options:
            operator.builtinOptions = options
            operator.builtinOptionsType = getattr(
                schema.BuiltinOptions, type(options).__name__[:-1]
            )
        self._operators.append(operator)
        return output

    def convolution_relu(self, source: int, layer: nn.Conv2d) -> int:
        _, height, width, channels = self.shape(source)
        margin = self.constant(np.array([[0, 0], [1, 1], [1, 1], [0, 0]], np.int32))
        padded = self.apply("PAD", [source, margin], [1, height + 2, width + 2, channels])
        stride = layer.stride[0]
        options = schema.Conv2DOptionsT(
            schema.Padding.VALID, stride, stride, schema.ActivationFunctionType.RELU
        )
        inputs = [padded, self.weights(layer.weight.permute(0, 2, 3, 1)), self.weights(layer.bias)]
        shape = [1, -(-height // stride), -(-width // stride), layer.out_channels]
        return self.apply("CONV_2D", inputs, shape, options)

    def linear(self, source: int, layer: nn.Linear) -> int:
        inputs = [source, self.weights(layer.weight), self.weights(layer.bias)]
        options = schema.FullyConnectedOptionsT()
        return self.apply("FULLY_CONNECTED", inputs, [1, layer.out_features], options)

    def serialise(self, inputs: list[int], outputs: list[int], description: str) -> bytes:
        model = schema.ModelT(
            version=3,
            operatorCodes=[
                schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)
                for code in self._codes
            ],
            subgraphs=[schema.SubGraphT(self._tensors, inputs, outputs, self._operators)],
            description=description,
            buffers=self._buffers,
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())
