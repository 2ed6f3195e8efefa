"""The tissues that are painted, and their signal under a random sequence."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

# fmt: off
_SIGNALS = {
    #                     T2    PD    T1    STIR  neuro T2*
    "muscle":            (0.16, 0.35, 0.30, 0.20, 0.25, 0.42),
    "fat":               (0.58, 0.85, 0.95, 0.10, 0.10, 0.30),
    "stranded fat":      (0.42, 0.65, 0.70, 0.16, 0.16, 0.25),
    "marrow":            (0.28, 0.45, 0.55, 0.15, 0.15, 0.15),
    "fatty marrow":      (0.36, 0.55, 0.68, 0.12, 0.12, 0.12),
    "cortex":            (0.05, 0.08, 0.08, 0.04, 0.04, 0.05),
    "annulus":           (0.09, 0.20, 0.24, 0.10, 0.12, 0.40),
    "nucleus":           (0.25, 0.40, 0.30, 0.40, 0.35, 0.70),
    "ligament":          (0.16, 0.35, 0.33, 0.14, 0.15, 0.35),
    "dura":              (0.15, 0.25, 0.22, 0.18, 0.20, 0.30),
    "fluid":             (1.00, 0.62, 0.16, 1.00, 0.40, 0.90),
    "flowing fluid":     (0.88, 0.56, 0.17, 0.88, 0.32, 0.72),
    "fascicle":          (0.28, 0.42, 0.34, 0.30, 0.70, 0.55),
    "nerve":             (0.27, 0.44, 0.36, 0.36, 0.78, 0.55),
    "ganglion":          (0.36, 0.50, 0.38, 0.50, 0.92, 0.65),
    "slow vein":         (0.55, 0.60, 0.35, 0.60, 0.45, 0.70),
    "flow void":         (0.12, 0.18, 0.20, 0.12, 0.08, 0.60),
    "white matter":      (0.28, 0.42, 0.40, 0.32, 0.70, 0.60),
    "grey matter":       (0.33, 0.48, 0.37, 0.38, 0.76, 0.73),
}
(
    MUSCLE, FAT, STRANDED_FAT, MARROW, FATTY_MARROW, CORTEX, ANNULUS, NUCLEUS, LIGAMENT, DURA, FLUID, FLOWING_FLUID,
    FASCICLE, NERVE, GANGLION, SLOW_VEIN, FLOW_VOID, WHITE_MATTER, GREY_MATTER,
) = range(len(_SIGNALS))
# fmt: on
COUNT = len(_SIGNALS)
T2, PD, T1, STIR, NEUROGRAPHY, T2_STAR = range(6)
_TABLE = np.array(list(_SIGNALS.values()))
_SPREAD = np.full(COUNT, 0.2)
_SPREAD[[NUCLEUS, SLOW_VEIN]], _SPREAD[[FAT, FASCICLE, GANGLION]] = 0.5, 0.27
_KIN = {STRANDED_FAT: FAT, FATTY_MARROW: MARROW, FLOWING_FLUID: FLUID, GREY_MATTER: WHITE_MATTER}


def among(*tissues: int) -> NDArray[np.float32]:
    """(tissues,) 1 for these, and 0 for the others."""
    return np.isin(np.arange(COUNT), tissues).astype(np.float32)


def random_signals(sequence: int, spread: float, rng: Generator) -> NDArray[np.float32]:
    """(tissues, 2) the signal of each from water and from fat, which the scanner shifts against each other.

    spread: how far they stray from the sequence's usual ones. At 1, about as far as between clinics.
    """
    usual = _TABLE[:, sequence]
    signals = usual * np.exp(_SPREAD * rng.normal(size=COUNT) * spread)
    for variant, kin in _KIN.items():
        signals[variant] = signals[kin] * (usual[variant] / usual[kin]) ** rng.uniform(-0.4, 1.6)
    fatty = among(FAT, STRANDED_FAT) + 0.6 * among(MARROW, FATTY_MARROW)
    return (signals[:, None] * np.c_[1 - fatty, fatty]).astype(np.float32)
