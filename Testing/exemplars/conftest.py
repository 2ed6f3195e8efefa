import pytest

import nerve_tracker as nt
from nerve_tracker import phantoms


@pytest.fixture(scope="session")
def canals():
    """Labelled canals. The model is trained on all but the last."""
    subjects = [(one.volume, one.nerves[0]) for one in map(phantoms.canal, range(100, 106))]
    return [nt.Exemplar(volume, truth.nerve.mask(volume), truth.seeds[0]) for volume, truth in subjects]


@pytest.fixture(scope="session")
def canal_model(canals):
    return nt.train(canals[:-1])


@pytest.fixture(scope="session")
def new_canal():
    """The scan and the truth of a subject that no model has seen."""
    phantom = phantoms.canal(105)
    return phantom.volume, phantom.nerves[0]
