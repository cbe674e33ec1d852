"""Eight-bit weights, twice as fast with VNNI. LiteRT scales each layer's input to match."""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from rtbene_lab.export.tflite_graph import serialise
from rtbene_ros.arrays import Array

_LAYERS = schema.BuiltinOperator.CONV_2D, schema.BuiltinOperator.FULLY_CONNECTED
_LEAST_INPUTS = 120  # to each output; smaller layers gain nothing, and lose the most


def quantised(content: bytes) -> bytes:
    """A graph from `to_tflite`, with its larger layers' weights rounded to eight bits."""
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    makers = {operator.outputs[0]: operator for operator in graph.operators}

    def take(index: int) -> Array:
        graph.operators.remove(makers[index])
        stored = model.buffers[graph.tensors[makers[index].inputs[0]].buffer]
        values, stored.data = np.frombuffer(stored.data, np.float16), None
        return values.astype(np.float32)

    def store(tensor: Any, values: Array) -> None:
        tensor.buffer = len(model.buffers)
        model.buffers.append(schema.BufferT(data=values.ravel().view(np.uint8)))

    for layer in list(graph.operators):
        if model.operatorCodes[layer.opcodeIndex].builtinCode in _LAYERS:
            weights, bias = (graph.tensors[index] for index in layer.inputs[1:])
            if np.prod(weights.shape[1:]) >= _LEAST_INPUTS and weights.shape[0] > 3:
                rows = take(layer.inputs[1]).reshape(weights.shape[0], -1)
                steps = np.maximum(np.abs(rows).max(axis=1) / 127, 1e-12)
                store(weights, np.round(rows / steps[:, None]).astype(np.int8))
                store(bias, take(layer.inputs[2]))
                weights.type = schema.TensorType.INT8
                zeros = np.zeros(len(steps), np.int64)
                weights.quantization = schema.QuantizationParametersT(scale=steps, zeroPoint=zeros)
    return serialise(model)
