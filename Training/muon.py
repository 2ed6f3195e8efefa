"""Muon (Jordan et al., 2024) for convolutions. PyTorch's own takes only matrices, in a format that is slow on CPUs."""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.93


class Muon(torch.optim.Optimizer):
    """Steps along the momentum with its singular values evened out, scaled so that AdamW's rates suit it."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.mul_(_MOMENTUM).add_(weight.grad)
                way = _orthogonal(weight.grad.add(momentum, alpha=_MOMENTUM).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(way.view_as(weight), alpha=group["lr"] * 0.2 * max(way.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration, with the paper's coefficients."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
