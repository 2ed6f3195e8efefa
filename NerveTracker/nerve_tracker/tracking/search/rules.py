"""The settings, and what follows from them and from the tile, as one record that kernels read."""

from dataclasses import asdict, fields

import numpy as np
from numpy.typing import NDArray

from ...evidence.tube import SIGMOID_STEPS
from ...volume import Region, Volume
from ..settings import Settings

_RULES = np.dtype(
    [
        *((setting.name, "f8") for setting in fields(Settings)),
        ("intensity_stiffness", "f8"),
        ("intensity_gain", "f8"),
        ("voxel_mm", "f8"),
        ("learned", "i8"),  # whether the tiles are the network's map, and not the scan
        ("region_to_cube", "f8", (4, 4)),
        ("to_index", "f4", (4, 4)),
        ("gradient_metric", "f4", 6),  # gives a gradient's squared length in mm, from its derivatives along k, j and i
        ("sigmoid", "f4", SIGMOID_STEPS),
    ],
    align=True,
)


def make_rules(
    settings: Settings, volume: Volume, voxel_mm: float, region: Region | None, learned: bool = False
) -> NDArray[np.void]:
    """An array of one record, for one slab. `to_index` is left to be set for each tile."""
    rules = np.zeros(1, _RULES)
    for name, value in asdict(settings).items():
        rules[name] = value

    # The Gaussian step of mu and the term exp(-lambda d²) are conjugate, so mu is integrated out and not drawn.
    slack = 2 * settings.intensity_weight * settings.intensity_sigma**2
    rules["intensity_stiffness"] = settings.intensity_weight / (1 + slack)
    rules["intensity_gain"] = slack / (1 + slack)

    rules["voxel_mm"], rules["learned"] = voxel_mm, learned
    rules["region_to_cube"] = region.ras_to_cube if region else 0  # which maps every point inside

    per_mm = volume.ras_to_ijk[2::-1, :3]
    rules["gradient_metric"] = (per_mm @ per_mm.T)[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]] * [1, 1, 1, 2, 2, 2]
    angles = np.arccos(np.sqrt((np.arange(SIGMOID_STEPS) + 0.5) / SIGMOID_STEPS))
    rules["sigmoid"] = 1 / (1 + np.exp((angles - settings.angle_midpoint) / settings.angle_width))
    return rules
