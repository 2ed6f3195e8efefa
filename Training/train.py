"""Train the network on simulated spines alone. The seed and the number of steps fix the examples."""

import argparse
from collections import deque
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from nerve_tracker.evidence.network import WEIGHTS, normalised
from network import Maps, Network
from simulator import Spine, random_spine, scan

BATCH, SIZE = 16, 96
_SPINES_AT_ONCE, _BATCHES_A_SPINE = 16, 50


class Batches(IterableDataset):
    """Painting a spine takes as long as scanning hundreds of slices, so a pool of them is renewed slowly."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        rng = np.random.default_rng(self.seed)
        spines: deque[Spine] = deque((random_spine(rng) for _ in range(3)), _SPINES_AT_ONCE)
        for step in count():
            if step % _BATCHES_A_SPINE == 0:
                spines.append(random_spine(rng))
            examples = (scan(spines[rng.integers(len(spines))], SIZE, rng) for _ in range(BATCH))
            yield [
                np.stack(part) for part in zip(*((normalised(one.slices), *one[1:]) for one in examples), strict=True)
            ]


def loss(maps: Maps, centre: Tensor, radius_mm: Tensor, direction: Tensor, part: Tensor) -> Tensor:
    """Cross-entropy for the centres, so that the output is a probability. The rest counts only on a root."""
    # Outside the sac a slice has two roots at most, and inside it up to twenty.
    weight = torch.where(part > 0, 3.0, 1.0)
    found = functional.binary_cross_entropy_with_logits(maps.centre[:, 0], centre, weight)
    on = centre > 0.3
    log_radius, way, kind = (one.permute(0, 2, 3, 1)[on] for one in maps[1:])
    described = (
        2 * (log_radius[:, 0] - radius_mm[on].log()).abs()
        + 1 - functional.cosine_similarity(way, direction.permute(0, 2, 3, 1)[on]) ** 2
        + 0.5 * functional.cross_entropy(kind, part[on], reduction="none")
    )  # fmt: skip
    return found + 0.01 * described.sum() / on.sum().clamp(min=1)


def train(steps: int, seed: int) -> Network:
    torch.manual_seed(seed)
    torch.set_num_threads(max(torch.get_num_threads() - 1, 1))  # one core simulates
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = Network().to(device, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps, pct_start=0.08)
    recent: deque[float] = deque(maxlen=100)
    for step, batch in enumerate(islice(DataLoader(Batches(seed), None, num_workers=1, prefetch_factor=64), steps), 1):
        slices, *truth = (part.to(device) for part in batch)
        with torch.autocast(device.type, torch.bfloat16):
            maps = network(slices.contiguous(memory_format=torch.channels_last))
        optimiser.zero_grad()
        (error := loss(maps, *truth)).backward()
        optimiser.step()
        schedule.step()
        recent.append(error.item())
        if step % recent.maxlen == 0:
            print(f"Step {step} of {steps}: loss {np.mean(recent):.4f}", flush=True)
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the .onnx file to write (default: the package's)")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    train(options.steps, options.seed).export(options.out)
