"""Building a `.tflite` file."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from rtbene_ros.arrays import Array


def serialise(model: Any) -> bytes:
    """The bytes of a `ModelT`."""
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


class Graph:
    """A graph under construction. Tensors are known by their index."""

    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._buffers = [schema.BufferT()]  # the first is empty by convention
        self._operators: list[Any] = []
        self._codes: list[int] = []

    def shape(self, tensor: int) -> list[int]:
        """A tensor's sizes, with the batch first."""
        return list(self._tensors[tensor].shape)

    def tensor(self, shape: list[int], kind: str = "float32", buffer: int = 0) -> int:
        """Add a tensor of a NumPy `kind`. Buffer 0 means that it has no fixed values."""
        name, code = f"t{len(self._tensors)}", getattr(schema.TensorType, kind.upper())
        self._tensors.append(schema.TensorT(shape=shape, type=code, buffer=buffer, name=name))
        return len(self._tensors) - 1

    def constant(self, values: Array) -> int:
        """Add a tensor with these values."""
        self._buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        return self.tensor(list(values.shape), values.dtype.name, len(self._buffers) - 1)

    def sizes(self, values: Any) -> int:
        """Add a tensor of whole numbers, such as a shape or paddings."""
        return self.constant(np.array(values, np.int32))

    def weights(self, values: Array) -> int:
        """Stored at half precision, and widened once when the file is loaded."""
        stored = self.constant(values.astype(np.float16))
        return self.apply("DEQUANTIZE", [stored], self.shape(stored))

    def apply(self, name: str, inputs: list[int], shape: list[int], options: Any = None) -> int:
        """Add a built-in operator, and return its output."""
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

    def serialise(self, inputs: list[int], outputs: list[int], description: str) -> bytes:
        """The bytes of the file."""
        codes = [
            schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)
            for code in self._codes
        ]
        graph = schema.SubGraphT(self._tensors, inputs, outputs, self._operators)
        return serialise(schema.ModelT(3, codes, [graph], description, self._buffers))
