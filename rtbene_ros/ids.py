"""The ids of faces and of people."""

import re
import secrets
import string


def new_id() -> str:
    """A legal ROS name. There are 2e12, so cameras and restarts need no coordination."""
    tail = (secrets.choice(string.ascii_lowercase + string.digits) for _ in range(7))
    return secrets.choice(string.ascii_lowercase) + "".join(tail)


def is_id(text: str) -> bool:
    """Whether `new_id` could have given it."""
    return bool(re.fullmatch("[a-z][a-z0-9]{7}", text))
