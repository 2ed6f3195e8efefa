"""Constants that the tuners in `Training/` fitted on simulations. Run those, and do not edit them."""

SETTINGS = {
    "root_weight": 4.4,
    "direction_weight": 57.0,
    "leg_mm": 2.4,
    "bend_sigma": 0.22,
    "radius_sigma": 0.24,
    "intensity_sigma": 0.1,
    "intensity_weight": 58.0,
    "angle_midpoint": 0.46,
    "angle_width": 0.072,
    "edge_weight": 0.57,
    "texture_weight": 0.8,
    "variance_weight": 0.27,
    "fusion_weight": 0.12,
    "branch_spacing": 0.72,
    "ganglion_weight": 40.0,
}
ROOT_CONFIDENCE = (2.567, 0.743, -0.027, -0.326, 0.0, -0.037, -2.152)
TUBE_CONFIDENCE = (2.31, 0.197, 0.0, 0.0, 0.0, -0.074, -1.57)
RADIUS_ERROR = (0.624, 0.753, 0.066, 0.501, 0.0, 0.965, 0.073, 1.225, 5.627, 0.183, 1.536, 0.0, 1.91, 0.182)
DECISION_ERRORS = 0.6
RANGE_ERRORS = 0.38
WALL_THINNING = 0.325
