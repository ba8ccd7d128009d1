"""No test opens a window."""

import os

os.environ["MPLBACKEND"] = "Agg"
