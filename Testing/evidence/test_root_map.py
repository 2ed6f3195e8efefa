"""The shipped network, on the library's phantoms, which it was not trained on."""

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker import curves
from nerve_tracker.evidence import network
from nerve_tracker.evidence.learned import EVEN_ODDS
from nerve_tracker.evidence.root_map import glance, root_map
from nerve_tracker.evidence.windows import window
from nerve_tracker.tracking import prepare


@pytest.fixture(scope="module")
def axial(routine):
    return nt.Study({"axial": routine.series["axial T2"]})


@pytest.fixture(scope="module")
def on_roots(routine):
    """Points on the roots that were scanned, and the roots' outward directions there."""
    lines = [root.nerve.trimmed(*root.scored_mm).centerline for root in routine.nerves]
    points, ways = np.concatenate(lines), np.concatenate([curves.unit(np.gradient(line, axis=0)) for line in lines])
    scanned = routine.series["axial T2"].contains(points)
    return points[scanned], ways[scanned]


def test_roots_are_seen_with_their_direction_and_what_lies_around_the_canal_is_not(axial, on_roots):
    (points, ways), seen = on_roots, root_map(axial)
    assert np.median(seen.probability(points)) > 0.3
    assert np.median((seen.at(points)["direction"] * ways).sum(axis=1)) > 0.97
    for shift in ([0, 22, 0], [0, -20, 0]):
        beside = points[axial.first.contains(points + shift)] + shift
        assert np.percentile(seen.probability(beside), 90) < 0.05


def test_where_nothing_was_scanned_the_map_is_neutral(axial):
    assert root_map(axial).probability(np.array([[0.0, 0, 500]])) == pytest.approx(EVEN_ODDS, abs=1e-6)


@pytest.mark.parametrize("order", [(0, 2, 1), (2, 1, 0), (1, 0, 2)])
@pytest.mark.parametrize("name", ["axial T2", "sagittal T1"])
def test_the_map_does_not_depend_on_how_a_slab_is_stored_or_scaled(routine, on_roots, name, order):
    slab = routine.series[name][-1]
    matrix = slab.ijk_to_ras[:, [*(2 - axis for axis in order[::-1]), 3]]
    mirror = np.diag([-1.0, -1, -1, 1])
    mirror[:3, 3] = np.array(slab.array.transpose(order).shape[::-1]) - 1
    stored = nt.Volume(np.flip(slab.array.transpose(order)) * 0.01 - 3, matrix @ mirror, slab.thickness_mm)
    first, second = (root_map(one).probability(on_roots[0]) for one in (slab, stored))
    assert np.ptp(first) > 0.05 and first == pytest.approx(second, abs=0.02)


@pytest.mark.parametrize("spacing", [(0.4, 0.4, 4), (4.4, 0.7, 0.7), (0.6, 3, 0.6), (0.7, 0.9, 1.1)])
def test_a_window_puts_each_voxel_where_it_was(spacing):
    matrix = np.diag([*spacing, 1])
    grid = nt.Volume(np.zeros(np.rint(90 / np.array(spacing[::-1])).astype(int)), matrix)
    ramp = nt.Volume(grid.to_ras(np.moveaxis(np.indices(grid.array.shape), 0, -1)) @ [1, 2, 3], matrix)
    hung = window(ramp, np.array([44.0, 47, 41]), np.array([16.0, 16, 16]))
    places = hung.to_ras(np.moveaxis(np.indices(hung.array.shape), 0, -1))
    assert hung.array == pytest.approx(places @ [1, 2, 3], abs=0.25)
    assert np.linalg.norm(places.mean(axis=(0, 1, 2)) - [44, 47, 41]) < max(*spacing, 2)


def test_one_map_serves_all_roots_and_can_be_made_ahead(routine, monkeypatch):
    study = nt.Study({"axial": routine.series["axial T2"]})
    prepare(study)
    monkeypatch.setattr(network, "_network", None)
    assert len({id(root_map(study, root.seeds[0])) for root in routine.nerves}) == 1


def test_a_click_beside_the_axis_is_centred(axial, routine):
    root = routine.nerves[0].nerve
    middle = root.centerline[root.radii.argmax()]
    assert curves.nearest(root.centerline, root_map(axial).centred(middle[None] + [0, 2, 0]))[0] < 1.5


@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_a_blank_slab_shows_no_root(value):
    blank, click = nt.Volume(np.full((3, 200, 200), value), np.diag([0.5, 0.5, 4, 1])), np.array([50.0, 50, 4])
    for seen in (root_map(blank), glance(blank, click)):
        sight = seen.sight(click)
        assert not (sight.on_root or sight.by_cauda or sight.in_cord)


def test_the_weights_are_small_and_name_no_folder():
    content = network.WEIGHTS.read_bytes()
    assert len(content) < 5e6 and b".py" not in content
