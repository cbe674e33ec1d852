"""Names for the two kinds of array that pass between the stages."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[Any]  # uint8; BGR unless said to be grey
