import pytest
import torch

from models_se import load
from models_se.networks import processor


@pytest.mark.parametrize("share", [0.0, 0.03, 0.5])
def test_skipping_zeros_gives_the_whole_product(share):
    torch.manual_seed(0)
    weight, states = torch.randn(8, 200), torch.randn(3, 5, 200) * (torch.rand(3, 5, 200) < share)
    states[0, 0] = states[1, 2] = states[-1, -1] = 0
    layer = processor._SparseInputLinear(weight)
    assert torch.allclose(layer(states), states @ weight.T, atol=1e-4)
    states[1, 1, 7] = torch.nan
    assert layer(states).isnan().any(2).nonzero().tolist() == [[1, 1]]


@pytest.mark.parametrize(("name", "sparse_layers"), [("codet5", 4), ("flan_t5", 0)])
def test_zeros_are_skipped_only_after_a_relu(fit, monkeypatch, name, sparse_layers):
    monkeypatch.setattr(processor, "_WORTH_PACKING", 0)
    network = load(fit(name))._network
    kinds = [type(module) for module in network.modules()]
    assert kinds.count(processor._SparseInputLinear) == sparse_layers
    assert processor._PackedLinear not in map(type, network.reader.modules())
