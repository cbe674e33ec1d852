"""Our own networks, and the head template."""

import os
from pathlib import Path

VARIABLE = "RTBENE_WEIGHTS"  # names another folder of them, such as `rtbene rebuild` fills
WEIGHTS = Path(os.environ.get(VARIABLE) or Path(__file__).parent).expanduser()
