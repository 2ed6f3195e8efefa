"""Train the network on simulated spines alone. The seed and the number of spines fix the examples."""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from muon import Muon
from nerve_tracker.evidence.network import OUTPUTS, WEIGHTS
from network import Network
from simulator import Examples, examples, no_spine, random_spine

SIZE = 96
_STACKS_A_SPINE, _SLICES_A_STACK, _DRAWS_A_SPINE = 100, 6, 1152
_SPINES_AT_ONCE = 30
_RATE, _WARM_UP_STEPS = 5e-3, 200


class Spines(Dataset):
    """All examples of each spine. One in seven is a neck, and one in twenty-five is no spine."""

    def __init__(self, count: int, seed: int) -> None:
        self.count, self.seed = count, seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, number: int) -> list[np.ndarray]:
        rng = np.random.default_rng([self.seed, number])
        spine = no_spine(rng) if number % 25 == 24 else random_spine(rng, neck=number % 7 == 6)
        stacks = [examples(spine, _SLICES_A_STACK, SIZE, rng) for _ in range(_STACKS_A_SPINE)]
        return [np.concatenate(part, dtype=np.float16) for part in zip(*stacks, strict=True)]


def loss(output: Tensor, truth: Examples) -> Tensor:
    """Cross-entropy wherever the output is to be a probability. What describes a root counts only on one."""
    maps = dict(zip(OUTPUTS, output.split(list(OUTPUTS.values()), dim=1), strict=True))
    entropy = functional.binary_cross_entropy_with_logits
    weight = torch.where(truth.part > 0, 3.0, 1.0)  # a slice has two roots outside the sac, and up to twenty in it
    on = weight * truth.centre.amax(dim=1, keepdim=True) ** 2
    described = (
        2 * (maps["log_radius"] - truth.radius_mm.log()).abs()
        + 3 * ((maps["direction"] - truth.direction) ** 2).sum(dim=1, keepdim=True).add(1e-3).sqrt()
        + 0.5 * functional.cross_entropy(maps["part"], truth.part[:, 0].long(), reduction="none")[:, None]
    )
    rarity = output.new_tensor([0.1, 0.5, 0.02])[:, None, None]
    found = entropy(maps["centre"], truth.centre, weight) + entropy(maps["regions"], truth.regions, rarity)
    return found + 0.01 * (on * described).sum() / on.sum().clamp(min=1)


def train(spines: int, batch_size: int, seed: int) -> Network:
    """Simulating is slower than learning, so batches are drawn from the examples of the last few spines."""
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    halved = device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)  # slow where emulated
    network = Network().to(device, memory_format=torch.channels_last)
    kernels = {one: None for one in network.parameters() if one.shape[2:] > (1, 1)}
    others = [one for one in network.parameters() if one not in kernels]
    optimisers = Muon(list(kernels), _RATE, 0.05), torch.optim.AdamW(others, _RATE, weight_decay=0, fused=True)
    steps = _DRAWS_A_SPINE // batch_size
    source, start, errors = Spines(spines, seed), time.monotonic(), []
    pool = [torch.tensor(part, device=device).repeat(_SPINES_AT_ONCE, 1, 1, 1) for part in source[0]]  # also compiles
    workers = max((os.cpu_count() or 2) - 1, 1)
    for number, parts in enumerate(DataLoader(source, None, num_workers=workers, pin_memory=device.type == "cuda")):
        for held, part in zip(pool, parts, strict=True):
            held.chunk(_SPINES_AT_ONCE)[number % _SPINES_AT_ONCE].copy_(part, non_blocking=True)
        for step in range(number * steps, (number + 1) * steps):
            drawn = torch.randint(min(number + 1, _SPINES_AT_ONCE) * len(parts[0]), (batch_size,), device=device)
            batch = Examples(*(held[drawn].float() for held in pool))
            # A whole slice is scaled by tissue that these small ones do not hold.
            batch.slices[:, :3] *= torch.randn(batch_size, 1, 1, 1, device=device).mul(0.22).exp()
            with torch.autocast(device.type, torch.bfloat16, enabled=halved):
                output = network(batch.slices.contiguous(memory_format=torch.channels_last))
            network.zero_grad()
            (error := loss(output.float(), batch)).backward()
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / _WARM_UP_STEPS, 1 - step / (spines * steps))
                optimiser.step()
            errors.append(error.detach())
        if number % 10 == 9:
            mean, errors = torch.stack(errors).mean(), []
            print(f"Spine {number + 1} of {spines}, {time.monotonic() - start:.0f} s: loss {mean:.4f}", flush=True)
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the .onnx file to write (default: the package's)")
    parser.add_argument("--spines", type=int, default=320)
    parser.add_argument("--batch", type=int, default=32, help="a GPU is quicker with about 128")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    train(options.spines, options.batch, options.seed).export(options.out)
