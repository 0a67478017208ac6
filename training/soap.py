"""The SOAP optimiser of Vyas and others (2024): Adam, in the axes along which a layer's gradients are uncorrelated.

What tells soft opponents from keen ones is a small difference between correlated inputs, which Adam is slow to find.
"""

from collections.abc import Iterable
from typing import Any

import torch

MOMENTUM, MEMORY, EPSILON = 0.9, 0.99, 1e-6  # Adam's β1, β2 and ε
FIRST_STEPS, STEPS_APART = 10, 40  # the axes are found again at each of the first steps, and then this far apart


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[torch.Tensor], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    gradient = parameter.grad.reshape(len(parameter), -1)  # a bias is a matrix of one column
                    parameter -= group["lr"] * _direction(gradient, self.state[parameter]).view_as(parameter)


def _direction(gradient: torch.Tensor, state: dict[str, Any]) -> torch.Tensor:
    if not state:
        state |= {"count": 0, "mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
    count = state["count"] = state["count"] + 1
    mean = state["mean"].lerp_(gradient, 1 - MOMENTUM) / (1 - MOMENTUM**count)
    if gradient.shape[1] == 1:
        return _scaled(mean, gradient, state)
    left, right = _axes(gradient, state, "left"), _axes(gradient.T, state, "right")
    return left @ _scaled(left.T @ mean @ right, left.T @ gradient @ right, state) @ right.T


def _scaled(mean: torch.Tensor, gradient: torch.Tensor, state: dict[str, Any]) -> torch.Tensor:
    square: torch.Tensor = state["square"].lerp_(gradient * gradient, 1 - MEMORY) / (1 - MEMORY ** state["count"])
    return mean / (square.sqrt() + EPSILON)


def _axes(gradient: torch.Tensor, state: dict[str, Any], side: str) -> torch.Tensor:
    """The eigenvectors of a running mean of gradient × gradientᵀ."""
    if side not in state:
        state[side] = gradient.new_zeros(len(gradient), len(gradient))
    state[side].addmm_(gradient, gradient.T, beta=MEMORY, alpha=1 - MEMORY)
    if state["count"] < FIRST_STEPS or state["count"] % STEPS_APART == 0:
        products = state[side].cpu().double().nan_to_num(0, 0, 0)  # a run that diverges says so at its next check
        state[f"{side}_axes"] = torch.linalg.eigh(products).eigenvectors.to(gradient)
    axes: torch.Tensor = state[f"{side}_axes"]
    return axes
