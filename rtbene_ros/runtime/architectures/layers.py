"""What our own networks are built of."""

from torch import Tensor, nn


def convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def enlarged(image: Tensor, like: Tensor) -> Tensor:
    return nn.functional.interpolate(image, like.shape[2:], mode="bilinear")


def channels_first(image: Tensor) -> Tensor:
    return image.permute(0, 3, 1, 2)


def channels_last(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1)
