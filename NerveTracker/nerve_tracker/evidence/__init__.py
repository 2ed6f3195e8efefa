"""What a network that was trained on simulated spines sees of roots in thick axial slices. Needs OpenCV."""

from .maps import RootMaps, root_maps

__all__ = ["RootMaps", "root_maps"]
