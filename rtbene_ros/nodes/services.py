"""What the services about somebody in view have in common."""

from collections.abc import Callable
from typing import Any

from rtbene_ros.errors import RtbeneError


def serve(action: Callable[[Any, Any], None], request: Any, response: Any) -> Any:
    """Fill in a response's `success`, or its `message` with the cause of a refusal."""
    try:
        action(request, response)
    except RtbeneError as error:
        response.message = str(error)
    else:
        response.success = True
    return response


def chosen_subject(name: str, in_view: list[str]) -> str:
    """A request's id. An empty one stands for the only person in view."""
    if name in in_view or (not name and len(in_view) == 1):
        return name or in_view[0]
    raise RtbeneError(f"give the id of somebody in view: {', '.join(in_view) or 'nobody is'}")
