"""Noble and Dawant's trained graph search (MICCAI 2011). Only training and segmenting import numba."""

from .api import Trial, merged_mask, train, validate, warm_up
from .exemplar import Exemplar
from .model import Match, Model, load_model

__all__ = ["Exemplar", "Match", "Model", "Trial", "load_model", "merged_mask", "train", "validate", "warm_up"]
