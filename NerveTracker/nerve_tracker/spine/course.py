"""Which way a root runs, and where along it the dura, the recess and the foramen are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..nerve import Nerve, Part
from ..volume import Floats
from .ganglion import ganglion_of

# Before the middle of a lumbar ganglion, for a root whose parts the network did not see.
_DURA_MM, _FORAMEN_MM = 22.0, 10.0


class Course(NamedTuple):
    """Nothing is known of a nerve that is no root, and no distance of one that stays in the sac."""

    parts: NDArray[np.int8]
    from_dura_mm: Floats  # outwards, so negative in the sac
    outwards: bool | None
    estimated: bool  # from the ganglion's place


def course_of(nerve: Nerve) -> Course:
    ganglion, unknown = ganglion_of(nerve), np.full(len(nerve.parts), np.nan)
    if not (nerve.by_network or ganglion):
        return Course(nerve.parts, unknown, None, False)
    outwards = ganglion.outwards if ganglion else None
    if nerve.by_network and nerve.parts[0] != nerve.parts[-1]:
        outwards = bool(nerve.parts[0] < nerve.parts[-1]) if outwards is None else outwards
    outwards = bool(nerve.centerline[-1, 2] < nerve.centerline[0, 2]) if outwards is None else outwards
    way = 1 if outwards else -1
    arc, in_sac = way * nerve.arc_mm, nerve.parts == Part.SAC
    if nerve.by_network and in_sac.any() and not in_sac.all():
        from_dura = arc - (arc[in_sac].max() + arc[~in_sac].min()) / 2
        return Course(_to_foramen(nerve.parts, from_dura), from_dura, outwards, False)
    if not ganglion:
        return Course(nerve.parts, unknown, outwards, False)
    from_dura, (start, end) = arc - way * ganglion.middle_mm + _DURA_MM, ganglion.stretch_mm
    within = (nerve.arc_mm >= start) & (nerve.arc_mm <= end)
    guessed = np.where(within, Part.GANGLION, np.digitize(from_dura, [0, _DURA_MM - _FORAMEN_MM])).astype(np.int8)
    return Course(_to_foramen(nerve.parts if nerve.by_network else guessed, from_dura), from_dura, outwards, True)


def _to_foramen(parts: NDArray[np.int8], from_dura_mm: Floats) -> NDArray[np.int8]:
    """Past its ganglion the nerve has left the spine."""
    beyond = from_dura_mm > from_dura_mm[parts == Part.GANGLION].max(initial=_DURA_MM + _FORAMEN_MM)
    return np.where(beyond, np.int8(Part.UNKNOWN), parts)
