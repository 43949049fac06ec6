"""Writes lstm.json: one round of training in PyTorch, from weights and batches stored with it."""

import json
import sys
from pathlib import Path

import torch

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "benchmarks" / "peers"))
from lstm_torch import Network, update  # noqa: E402

torch.manual_seed(0)
network = Network(inputs=2, units=3, dense=2)
for layer in (network.first, network.last):  # PyTorch has two biases where one would do.
    layer.bias_hh_l0.detach().zero_()
    layer.bias_hh_l0.requires_grad = False
windows, y = torch.randn(4, 3, 5, 2), torch.randn(4, 3)
kept = torch.nn.functional.dropout(torch.ones(4, 3, 4), 0.2)
stored = {name: one.tolist() for name, one in network.named_parameters() if one.requires_grad}
stored = {"weights": stored, "batches": [windows.tolist(), kept.tolist(), y.tolist()]}

stored["before"] = network(windows[0], torch.ones(3, 4)).tolist()
optimiser = torch.optim.Adam(network.parameters(), lr=0.005)
for batch in zip(windows, kept, y, strict=True):
    update(network, optimiser, *batch)
stored["after"] = network(windows[0], torch.ones(3, 4)).tolist()
(HERE / "lstm.json").write_text(json.dumps(stored) + "\n")
