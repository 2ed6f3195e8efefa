"""Slices into series, and a series into slabs, by geometry alone: names and numbers of files mean nothing."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from ..volume import Floats
from .slices import Slice

_STRAY = 0.05  # how far a slice may lie from its place on an even grid, in slice spacings
_SAME_PLANE = np.cos(np.radians(45))  # neighbouring discs are tilted against each other by less


def by_series(slices: Iterable[Slice]) -> dict[str, list[Slice]]:
    """Series of two or more slices, by their number. Planes or contrasts that share one are 3.1, 3.2 and so on."""
    distinct = {(piece.tags, piece.identity, piece.contrast, _place(piece)): piece for piece in slices}
    by_number: dict[int, list[list[Slice]]] = defaultdict(list)
    for series in _grouped(distinct.values(), lambda piece: piece.tags):
        ordered = sorted(series, key=lambda piece: (piece.contrast, piece.identity))
        parts = [part for plane in _by_plane(ordered) for part in _by_contrast(plane)]
        by_number[series[0].tags.number] += [part for part in parts if len(part) > 1]
    return {
        f"{number}.{n}" if len(parts) > 1 else str(number): part
        for number, parts in by_number.items()
        for n, part in enumerate(parts, start=1)
    }


def by_slab(slices: list[Slice]) -> list[list[Slice]]:
    """Runs of parallel, evenly spaced slices, from the feet up. Each runs along its normal."""
    groups: list[list[Slice]] = []
    for piece in slices:
        if group := next((group for group in groups if _parallel(piece, group[0])), None):
            group.append(piece)
        else:
            groups.append([piece])
    slabs = [slab for group in groups for slab in _even_runs(group, whole=True)]
    return sorted(slabs, key=lambda slab: tuple(centre(slab)[::-1].round(2)))


def placement(slab: list[Slice]) -> Floats:
    """IJK to RAS. The step between slices need not be square to them, so a tilted gantry is exact."""
    first, matrix = slab[0], np.eye(4)
    step = (slab[-1].corner - first.corner) / (len(slab) - 1) if len(slab) > 1 else first.normal * thickness_of(slab)
    matrix[:3] = np.column_stack([*first.steps, step, first.corner])
    return matrix


def thickness_of(slab: list[Slice]) -> float:
    """As the header says, or else the spacing. A lone slice of unknown thickness claims no more than a pixel's."""
    spacing = (slab[-1].corner - slab[0].corner) @ slab[0].normal / max(len(slab) - 1, 1)
    return slab[0].thickness_mm or float(spacing or np.linalg.norm(slab[0].steps[0]))


def centre(slices: list[Slice]) -> Floats:
    return np.asarray(np.mean([s.corner + (np.array(s.shape[::-1]) - 1) / 2 @ s.steps for s in slices], axis=0))


def _grouped(slices: Iterable[Slice], key: Callable[[Slice], tuple]) -> list[list[Slice]]:
    groups: dict[tuple, list[Slice]] = defaultdict(list)
    for piece in slices:
        groups[key(piece)].append(piece)
    return [groups[name] for name in sorted(groups)]


def _place(piece: Slice) -> tuple[Hashable, ...]:
    return (*piece.corner.round(1).tolist(), *piece.steps.round(2).ravel().tolist())


def _parallel(one: Slice, other: Slice) -> bool:
    return one.shape == other.shape and np.abs(one.steps - other.steps).max() < 1e-3 * np.abs(one.steps).max()


def _by_plane(slices: list[Slice]) -> list[list[Slice]]:
    """Slabs that fan out along the spine stay together. The three planes of a localiser do not."""
    normals, which = np.unique([piece.normal.round(2) for piece in slices], axis=0, return_inverse=True)
    linked, planes = np.abs(normals @ normals.T) > _SAME_PLANE, np.arange(len(normals))
    while not np.array_equal(planes, joined := np.where(linked, planes, len(planes)).min(axis=1)):
        planes = joined
    labels = planes[which.ravel()].tolist()
    return [[s for s, label in zip(slices, labels, strict=True) if label == plane] for plane in dict.fromkeys(labels)]


def _by_contrast(slices: list[Slice]) -> list[list[Slice]]:
    """Several images at each place make as many series. Where only some places have several, slabs overlap."""
    if len(_grouped(slices, _place)) == len(slices):
        return [slices]
    parts: list[list[Slice]] = []
    for alike in _grouped(slices, lambda piece: piece.contrast[:3]):
        places = _grouped(alike, _place)
        parts += map(list, zip(*places, strict=True)) if len(set(map(len, places))) == 1 else [alike]
    return parts


def _even_runs(slices: list[Slice], whole: bool) -> list[list[Slice]]:
    """Chain parallel slices by their commonest step. What is left over is chained by its own, or stands alone."""
    normal = slices[0].normal
    slices = sorted(slices, key=lambda piece: (round(float(piece.corner @ normal), 2), piece.identity))
    corners = np.array([piece.corner for piece in slices])
    if len(slices) == 1 or ((whole or len(slices) > 2) and _is_even(corners, normal)):
        return [slices]
    steps = np.concatenate([corners[skip:] - corners[:-skip] for skip in (1, 2)])
    steps = steps[steps @ normal > 0.01]
    commonest = steps[np.argsort(steps @ normal, kind="stable")]
    _, first, counts = np.unique(commonest.round(1), axis=0, return_index=True, return_counts=True)
    candidates = commonest[np.sort(first[np.argsort(-counts, kind="stable")[:8]])]
    chains = min((_chains(corners, normal, step) for step in candidates), key=len, default=[])
    if not chains or len(chains) > len(slices) - (1 if whole else 2):
        return [[piece] for piece in slices]
    runs = [[slices[n] for n in chain] for chain in chains if len(chain) > 1]
    rest = [slices[chain[0]] for chain in chains if len(chain) == 1]
    return runs + (_even_runs(rest, whole=False) if rest else [])


def _chains(corners: Floats, normal: Floats, step: Floats) -> list[list[int]]:
    """Each slice joins the first chain that it carries on, so that errors do not add up along one."""
    ended: list[list[int]] = []
    going: list[list[int]] = []
    for n, corner in enumerate(corners):
        for chain in list(going):
            own = (corners[chain[-1]] - corners[chain[0]]) / (len(chain) - 1) if len(chain) > 1 else step
            if np.linalg.norm(corner - corners[chain[-1]] - own) < _STRAY * (step @ normal):
                chain.append(n)
                break
            if (corner - corners[chain[-1]] - 1.5 * step) @ normal > 0:
                going.remove(chain)
                ended.append(chain)
        else:
            going.append([n])
    return ended + going


def _is_even(corners: Floats, normal: Floats) -> bool:
    step = (corners[-1] - corners[0]) / (len(corners) - 1)
    strays = np.linalg.norm(corners - np.linspace(corners[0], corners[-1], len(corners)), axis=1)
    return bool(step @ normal > 0.01 and strays.max() <= _STRAY * np.linalg.norm(step))
