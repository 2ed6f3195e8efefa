import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import nerve_tracker as nt


@pytest.fixture
def saved(canal_model, tmp_path):
    canal_model.save(tmp_path / "canal.ntmodel")
    return tmp_path / "canal.ntmodel"


def rewrite(path, **changes):
    with np.load(path) as archive:
        arrays = dict(archive) | changes
    with path.open("wb") as file:
        np.savez(file, **{name: array for name, array in arrays.items() if array is not None})


def test_a_loaded_model_gives_the_same_nerve(canal_model, saved, new_canal):
    volume, truth = new_canal
    ours, theirs = (model.segment(volume, *truth.seeds) for model in (canal_model, nt.load_model(saved)))
    assert ours.wall == pytest.approx(theirs.wall)
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.stat().st_size < 500_000


def test_the_file_holds_only_numbers(canals, tmp_path):
    nt.train([replace(one, name="patient") for one in canals[:2]]).save(tmp_path / "model")
    with np.load(tmp_path / "model") as archive:
        assert {array.dtype.kind for array in archive.values()} == {"i", "f"}


def test_loading_inspecting_and_saving_need_no_numba(saved):
    script = (
        "import sys; sys.modules['numba'] = None; import nerve_tracker as nt; model = nt.load_model(sys.argv[1]); "
        "model.save(sys.argv[1]); print(model.exemplar_count, model.locality_lengths_mm.sum(axis=1).min() > 30)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, saved], text=True).split() == ["5", "True"]


def test_a_newer_model_is_refused(saved):
    rewrite(saved, nerve_tracker_model=2, means=None)
    with pytest.raises(nt.InputError, match="newer format"):
        nt.load_model(saved)


@pytest.mark.parametrize(
    "changes",
    [
        {"nerve_tracker_model": None},
        {"means": None},
        {"means": np.zeros(3)},
        {"pitch": np.nan},
        {"pitch": 1e-5},
        {"steps": np.zeros(3)},
        {"levels": np.array([{}, {}])},
        {"levels": np.array(["a", "b"])},
    ],
)
def test_a_model_with_wrong_contents_is_refused(saved, changes):
    rewrite(saved, **changes)
    with pytest.raises(nt.InputError, match="damaged"):
        nt.load_model(saved)


def test_a_damaged_file_is_refused_or_reads_as_it_was(canal_model, saved):
    content, rng, refused = saved.read_bytes(), np.random.default_rng(0), 0
    places = [*rng.integers(len(content), size=30), *(len(content) - rng.integers(1, 1200, 100))]
    for damaged in [b"", content[:-40], *(content[:n] + bytes([content[n] ^ 0x5A]) + content[n + 1 :] for n in places)]:
        saved.write_bytes(damaged)
        try:
            loaded = nt.load_model(saved)
        except nt.InputError:
            refused += 1
        else:
            assert all(np.array_equal(value, getattr(canal_model, name)) for name, value in vars(loaded).items())
    assert refused > 30


def test_a_missing_file_or_folder_is_explained(canal_model, tmp_path):
    with pytest.raises(nt.InputError, match="Could not read"):
        nt.load_model(tmp_path / "none")
    (tmp_path / "folder").mkdir()
    for place in (tmp_path / "none" / "model", tmp_path / "folder"):
        with pytest.raises(nt.InputError, match="Could not write"):
            canal_model.save(place)
    assert list(tmp_path.iterdir()) == [tmp_path / "folder"]
