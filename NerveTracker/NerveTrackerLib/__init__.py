"""The parts of NerveTracker that need the desktop application: its Qt panels, and installing numba."""

from pathlib import Path

RESOURCES = Path(__file__).parent.parent / "Resources"
