"""A small U-net that reads three neighbouring slices, and describes the roots in the middle one."""

from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nerve_tracker.evidence.network import WINDOW
from simulator import PARTS

WIDTHS = (16, 32, 48, 64, 64)


class Maps(NamedTuple):
    """Each is (batch, channels, rows, columns)."""

    centre: Tensor  # log odds that a root's axis passes here
    log_radius: Tensor
    direction: Tensor  # not normalised, and blind to sign
    part: Tensor  # log odds of each of `PARTS`


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([_layer(3, WIDTHS[0])])
        self.down.extend(
            nn.Sequential(_layer(finer, width, stride=2), _layer(width, width)) for finer, width in pairwise(WIDTHS)
        )
        pairs = list(zip(WIDTHS[:0:-1], WIDTHS[-2::-1], strict=True))
        self.narrow = nn.ModuleList(nn.Conv2d(coarser, width, 1) for coarser, width in pairs)
        self.up = nn.ModuleList(_layer(width, width) for _, width in pairs)
        self.head = nn.Conv2d(WIDTHS[0], 5 + len(PARTS), 1)
        nn.init.constant_(self.head.bias[:1], -4.5)  # few pixels are on a root

    def forward(self, slices: Tensor) -> Maps:
        skips = list(accumulate(self.down, lambda finer, layer: layer(finer), initial=slices))
        features = skips.pop()
        for narrow, layer in zip(self.narrow, self.up, strict=True):
            features = layer(functional.interpolate(narrow(features), scale_factor=2) + skips.pop())
        return Maps(*self.head(features).float().split([1, 1, 3, len(PARTS)], dim=1))

    def export(self, path: Path) -> None:
        """As ONNX, which holds only operators and numbers. Its one output has the channels of `Maps`, in order."""
        example = torch.zeros(1, 3, WINDOW, WINDOW)
        program = torch.onnx.export(_Joined(self).cpu().eval(), (example,), verbose=False)
        for part in (program.model.graph, *program.model.graph, *program.model.graph.initializers.values()):
            part.metadata_props.clear()  # these hold the paths of the source
        program.save(path, external_data=False)


class _Joined(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, slices: Tensor) -> Tensor:
        return torch.cat(self.network(slices), dim=1)


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))
