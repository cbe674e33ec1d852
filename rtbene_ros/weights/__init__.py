"""Our own networks, and the head template. `README.md` here has their terms and credits."""

import os
from pathlib import Path

VARIABLE = "RTBENE_WEIGHTS"  # names another folder of them, such as `rtbene rebuild` fills
WEIGHTS = Path(os.environ.get(VARIABLE) or Path(__file__).parent).expanduser()
RESEARCH_FOLDER = "research"  # in it: more accurate networks, from restricted data


def shipped(task: str, only_open: bool = False) -> Path:
    """The most accurate file for a task, or the open one."""
    restricted = WEIGHTS / RESEARCH_FOLDER / f"{task}.tflite"
    return restricted if restricted.exists() and not only_open else WEIGHTS / restricted.name
