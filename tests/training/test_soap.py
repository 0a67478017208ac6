import pytest
import torch

import bidarena
from bidarena.training.soap import Soap


def error_after_fitting(optimizer_class):
    """The target is a small difference between two nearly equal inputs."""
    generator = torch.Generator().manual_seed(0)
    common, apart = torch.randn(2, 512, 1, generator=generator)
    inputs, layer = torch.cat([common, common + 0.1 * apart], 1), torch.nn.Linear(2, 1)
    torch.nn.init.zeros_(layer.weight), torch.nn.init.zeros_(layer.bias)
    optimizer = optimizer_class(layer.parameters(), lr=0.05)
    for _ in range(500):
        rows = torch.randint(512, (4,), generator=generator)
        optimizer.zero_grad()
        (layer(inputs[rows]) - apart[rows] - 3 * torch.randn(4, 1, generator=generator)).square().mean().backward()
        optimizer.step()
    return (layer(inputs) - apart).square().mean().item()


def test_it_finds_a_difference_between_correlated_inputs_sooner_than_adam():
    assert error_after_fitting(Soap) < error_after_fitting(torch.optim.Adam) / 2


@pytest.mark.parametrize("algorithm", ["a2c", "sac", "td3"])
def test_every_algorithm_can_use_it_in_a_league(tmp_path, algorithm):
    options = {"algorithm": algorithm, "mode": "league", "steps": 1000, "tasks": 2}
    assert bidarena.train(tmp_path, hyperparameters={"optimizer": "soap"}, **options)["runs"][0]["finished"]
