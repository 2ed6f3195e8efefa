"""Simulated scans whose nerves are known exactly, for tests, benchmarks and sample data. They need no numba."""

from .branches import ending, fork
from .canal import canal
from .routine import StudyPhantom, lumbar_study
from .spine import lumbar_scan, spinal_root
from .thesis import thesis_nerve
from .truth import Phantom, TrueGanglion, TrueNarrowing, TrueNerve

__all__ = [
    "Phantom",
    "StudyPhantom",
    "TrueGanglion",
    "TrueNarrowing",
    "TrueNerve",
    "canal",
    "ending",
    "fork",
    "lumbar_scan",
    "lumbar_study",
    "spinal_root",
    "thesis_nerve",
]
