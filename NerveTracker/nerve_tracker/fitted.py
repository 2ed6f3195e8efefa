"""Constants that `Training/tune.py` fitted on simulations. Run that, and do not edit them."""

SETTINGS = {
    "root_weight": 4.4,
    "direction_weight": 38.0,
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
ROOT_CONFIDENCE = (2.448, 0.753, 0.0, -0.327, 0.0, -0.02, -3.056)
TUBE_CONFIDENCE = (2.811, 0.155, 0.0, 0.0, 0.0, -0.089, -1.054)
