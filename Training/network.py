"""A small U-net that reads three neighbouring slices, and describes the middle one at half their resolution."""

from itertools import accumulate, pairwise
from pathlib import Path

import onnx_ir
import torch
from torch import Tensor, nn
from torch.nn import functional

from nerve_tracker.evidence.network import DEPTHS, INPUTS, OUTPUTS, REDUCTION

WIDTHS = (32, 56, 80, 96)


class Network(nn.Module):
    """From (batch, `INPUTS`, rows, columns) to the channels of `OUTPUTS`, in order."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([nn.Sequential(_layer(INPUTS, WIDTHS[0], REDUCTION, 6), _layer(*WIDTHS[:1] * 2))])
        self.down.extend(
            nn.Sequential(_layer(finer, width, stride=2), _layer(width, width)) for finer, width in pairwise(WIDTHS)
        )
        self.down[-1].append(_layer(WIDTHS[-1], WIDTHS[-1]))
        pairs = list(zip(WIDTHS[:0:-1], WIDTHS[-2::-1], strict=True))
        self.narrow = nn.ModuleList(nn.Conv2d(coarser, width, 1) for coarser, width in pairs)
        self.up = nn.ModuleList(_layer(width, width) for _, width in pairs)
        self.head = nn.Sequential(_layer(WIDTHS[0], 48, size=1), nn.Conv2d(48, sum(OUTPUTS.values()), 1))
        nn.init.constant_(self.head[-1].bias[: len(DEPTHS) + 2], -4.0)  # few pixels are on a root, the sac or the cord

    def forward(self, slices: Tensor) -> Tensor:
        skips = list(accumulate(self.down, lambda finer, layer: layer(finer), initial=slices))
        features = skips.pop()
        for narrow, layer in zip(self.narrow, self.up, strict=True):
            features = layer(functional.interpolate(narrow(features), scale_factor=2) + skips.pop())
        return self.head(features)

    def export(self, path: Path) -> None:
        """As ONNX, which holds only operators and numbers. It takes any size that is a multiple of 16."""
        sizes = {axis: 16 * torch.export.Dim(name, min=2, max=64) for axis, name in ((2, "rows"), (3, "columns"))}
        example = torch.zeros(1, INPUTS, 96, 128)
        program = torch.onnx.export(self.cpu().eval(), (example,), dynamic_shapes=(sizes,), verbose=False)
        graph = program.model.graph
        graph.inputs[0].shape = onnx_ir.Shape(example.shape)  # OpenCV 4 needs some size, and then takes any
        for node in graph:
            node.outputs[0].shape = None if node.outputs[0] not in graph.outputs else node.outputs[0].shape
        for part in (graph, *graph, *graph.initializers.values(), *graph.inputs, *graph.outputs):
            part.metadata_props.clear()  # these hold the paths of the source
        program.save(path, external_data=False)


def _layer(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(True))
