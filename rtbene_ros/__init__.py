"""Who is in view, whether their eyes are closed, when they blink and where they look."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rtbene_ros.errors import RtbeneError
    from rtbene_ros.geometry.camera import Camera
    from rtbene_ros.pipeline import Pipeline

__path__ = extend_path(__path__, __name__)  # lets a source tree find the built `rtbene_ros.msg`
__all__ = ["Camera", "Pipeline", "RtbeneError"]
_HOMES = {"Camera": "geometry.camera", "Pipeline": "pipeline", "RtbeneError": "errors"}


def __getattr__(name: str) -> Any:
    """Import on first use: a subscriber needs `rtbene_ros.msg` and none of our dependencies."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
