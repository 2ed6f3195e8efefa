"""Whatever the scan, clicks and settings, the outcome is a well-formed result or an error for the user."""

from dataclasses import fields

import numpy as np
import pytest
from scipy import ndimage

import nerve_tracker as nt


def random_settings(rng):
    chosen = {}
    for setting in rng.choice([f for f in fields(nt.Settings) if f.name not in ("particles", "threads")], 3):
        chosen[setting.name] = setting.type(rng.choice(setting.metadata["range"]))
    return nt.Settings(particles=300, **chosen)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_any_input_gives_a_sound_nerve_or_advice(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([2, 5, 30, 50, 50], 3)
    k, j, i = np.indices(shape) - (shape[:, None, None, None] - 1) / 2
    array = ndimage.gaussian_filter(1.0 * (np.hypot(j - 3 * np.sin(k / 9), i) < rng.uniform(1, 6)), 0.6)
    array += rng.normal(0, rng.choice([0, 0.05, 0.5]), shape)
    array[rng.random(shape) < rng.choice([0, 0, 0.3])] = np.nan
    volume = nt.Volume(array, np.diag([*rng.choice([0.4, 1, 1, 4], 3) * rng.choice([1, 1, 1, 0.05, 10]), 1]))
    along = rng.uniform(-0.5, 0.5, rng.integers(2, 5)) * shape[0]
    clicks = volume.to_ras(np.c_[along, 3 * np.sin(along / 9), 0 * along] + (shape - 1) / 2)
    try:
        result = nt.track(volume, clicks[:2], clicks[2:], settings=random_settings(rng) if seed % 2 else None)
    except nt.NerveTrackerError as error:
        assert str(error).endswith(".")
        return
    for nerve in result.candidates:
        assert len(nerve.centerline) == len(nerve.wall) == len(nerve.confidence) >= 2
        assert np.isfinite(nerve.wall).all()
        assert ((nerve.confidence >= 0) & (nerve.confidence <= 1)).all()
        assert nerve.mask(volume).shape == volume.array.shape
