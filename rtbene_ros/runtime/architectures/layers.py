"""What our own networks are built of."""

from torch import Tensor, nn


def convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    """With its batch norm and ReLU. At a stride of 1 it keeps the image's size."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def enlarged(image: Tensor, like: Tensor) -> Tensor:
    """An NCHW image at the size of another."""
    return nn.functional.interpolate(image, like.shape[2:], mode="bilinear")


def channels_first(image: Tensor) -> Tensor:
    """From NHWC to NCHW."""
    return image.permute(0, 3, 1, 2)


def channels_last(image: Tensor) -> Tensor:
    """From NCHW to NHWC."""
    return image.permute(0, 2, 3, 1)
