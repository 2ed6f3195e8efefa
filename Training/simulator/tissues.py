"""The tissues that are painted, and their signal under a random sequence."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

# fmt: off
_SIGNALS = {
    #                     T2    PD    T1    STIR  neurography
    "muscle":            (0.16, 0.35, 0.30, 0.20, 0.25),
    "fat":               (0.62, 0.85, 0.95, 0.10, 0.10),
    "stranded fat":      (0.45, 0.65, 0.70, 0.16, 0.16),
    "marrow":            (0.28, 0.45, 0.55, 0.15, 0.15),
    "fatty marrow":      (0.36, 0.55, 0.68, 0.12, 0.12),
    "cortex":            (0.05, 0.08, 0.08, 0.04, 0.04),
    "annulus":           (0.09, 0.20, 0.24, 0.10, 0.12),
    "nucleus":           (0.25, 0.40, 0.30, 0.40, 0.35),
    "ligament":          (0.16, 0.35, 0.33, 0.14, 0.15),
    "dura":              (0.15, 0.25, 0.22, 0.18, 0.20),
    "fluid":             (1.00, 0.62, 0.16, 1.00, 0.40),
    "flowing fluid":     (0.88, 0.56, 0.17, 0.88, 0.32),
    "fascicle":          (0.28, 0.42, 0.34, 0.30, 0.70),
    "nerve":             (0.27, 0.44, 0.36, 0.36, 0.78),
    "ganglion":          (0.36, 0.50, 0.38, 0.50, 0.92),
    "slow vein":         (0.55, 0.60, 0.35, 0.60, 0.45),
    "flow void":         (0.12, 0.18, 0.20, 0.12, 0.08),
}
(
    MUSCLE, FAT, STRANDED_FAT, MARROW, FATTY_MARROW, CORTEX, ANNULUS, NUCLEUS, LIGAMENT, DURA, FLUID, FLOWING_FLUID,
    FASCICLE, NERVE, GANGLION, SLOW_VEIN, FLOW_VOID,
) = range(len(_SIGNALS))
# fmt: on
_TABLE = np.array(list(_SIGNALS.values()))
_SEQUENCE_ODDS = (0.62, 0.1, 0.1, 0.09, 0.09)
_SPREAD = np.full(len(_TABLE), 0.2)
_SPREAD[[NUCLEUS, SLOW_VEIN]] = 0.5
_KIN = {STRANDED_FAT: FAT, FATTY_MARROW: MARROW, FLOWING_FLUID: FLUID}


def random_signals(rng: Generator) -> NDArray[np.float32]:
    """(tissues, 2) the signal of each from water and from fat, which the scanner shifts against each other."""
    usual = _TABLE[:, rng.choice(len(_SEQUENCE_ODDS), p=_SEQUENCE_ODDS)]
    signals = usual * np.exp(_SPREAD * rng.normal(size=len(usual)) * rng.uniform(0.5, 1.6))
    for variant, kin in _KIN.items():
        signals[variant] = signals[kin] * (usual[variant] / usual[kin]) ** rng.uniform(0, 1.6)
    fatty = np.isin(np.arange(len(usual)), [FAT, STRANDED_FAT]) + 0.6 * np.isin(
        np.arange(len(usual)), [MARROW, FATTY_MARROW]
    )
    return (signals[:, None] * np.c_[1 - fatty, fatty]).astype(np.float32)
