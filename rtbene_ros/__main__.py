"""`python -m rtbene_ros` is `rtbene`."""

import sys

from rtbene_ros.cli.main import main

sys.exit(main())
