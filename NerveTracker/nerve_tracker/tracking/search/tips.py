"""A tip is where a lineage of particles has got to."""

import numpy as np

from ...evidence.particle import DRAWS

COMMITTED = 0.5
"""The share of a particle that becomes part of the tract. The rest only looks ahead."""

GOING, AT_SCAN_EDGE, AT_REGION_EDGE, AT_MAX_LENGTH, JOINED = range(5)

TIP = np.dtype(
    [
        ("position", "f8", 3),
        ("tangent", "f8", 3),
        ("normal", "f8", 3),
        ("ahead", "f8", 3),  # the far end of the particle
        ("heading", "f8", 3),  # the tangent, averaged over the last stretch where the nerve was clear
        ("curvature", "f8", 3),  # the recent turn of the tangent, per mm
        ("radius", "f8"),
        ("radius_ahead", "f8"),
        ("growth", "f8"),  # of the radius's logarithm, per mm
        ("stretch", "f8"),
        ("shear", "f8"),
        # What the lineage expects to see next:
        ("intensity", "f8"),  # the thesis's mu
        ("usual_intensity", "f8"),  # changes slowly, so that it outlasts a pinch
        ("usual_radius", "f8"),  # likewise
        ("usual_fit", "f8"),  # likewise
        ("spread", "f8"),  # of the intensities inside
        ("contrast", "f8"),  # between inside and outside, blind to sign
        ("polarity", "f8"),  # from -1 (always brighter than its surroundings) to 1 (always darker)
        ("leg", "f8"),  # mm, for the next particle
        ("bend_sigma", "f8"),  # likewise
        ("twin_radii", "f8"),  # likewise: of two children that end closer than this, only the better is kept
        ("evidence", "f8"),  # for the last particle; positive where a nerve is seen
        ("fused", "f8"),  # the share of its wall that neighbours hide
        ("weight", "f8"),  # its log posterior
        ("draws", "f8", DRAWS),
        # Its place in the tree of lineages:
        ("index", "i8"),
        ("parent", "i8"),
        ("score", "f8"),  # evidence, summed along the lineage
        ("regret", "f8"),  # weight given up against the particles around it, likewise
        ("peak", "f8"),  # the highest score so far
        ("unseen_mm", "f8"),  # since the nerve was last seen
        ("beyond_mm", "f8"),  # since the last click
        ("clicked_radius", "f8"),  # at the last click
        ("swollen_mm", "f8"),  # spent far wider than that, since it was last about as thin
        ("closest_mm", "f8"),  # to the next click, so far
        ("reached", "i8"),  # clicks passed
        ("stop", "i8"),  # GOING, or why not
    ],
    align=True,
)
