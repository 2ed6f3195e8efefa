import numpy as np
import pytest

from nerve_tracker.phantoms.shapes import bump


@pytest.fixture(scope="session")
def root():
    """Build the radius of a `tube`: 1.2 mm, a ganglion of 3.5 mm at 60 mm, and a spinal nerve of 2 mm."""

    def build(lost=0.0, pinch_mm=30):
        def radius(at):
            trunk = 1.2 + 0.4 * (1 + np.tanh((at - 60) / 4))
            return (trunk + 1.9 * bump(at - 60, 10)) * np.sqrt(1.0001 - lost * bump(at - pinch_mm, 6))

        return radius

    return build
