"""The same ensemble in a plain PyTorch loop: `lstm_torch.py THREADS ROWS:ROUNDS:REFIT ...`.

Each fit trains five networks for ROUNDS rounds, validating after each, and five more for REFIT.
"""

import sys
import time

import torch

MEMBERS, UPDATES, BATCH, LAGS, INPUTS = 5, 10, 32, 8, 10


class Network(torch.nn.Module):
    def __init__(self, inputs=INPUTS, units=30, dense=10):
        super().__init__()
        self.first = torch.nn.LSTM(inputs, units, batch_first=True)
        self.between = torch.nn.Linear(units, dense)
        self.last = torch.nn.LSTM(dense, 1, batch_first=True)
        self.output = torch.nn.Linear(1, 1)

    def forward(self, windows, kept):
        passed = self.between(self.first(windows)[0] * kept[:, None, :-1]).relu()
        return self.output(self.last(passed)[0][:, -1] * kept[:, -1:])[:, 0]


def update(network, optimiser, windows, kept, y):
    optimiser.zero_grad()
    torch.nn.functional.mse_loss(network(windows, kept), y).backward()
    optimiser.step()


def train(windows, y, rounds, held_out=None):
    network = Network()
    optimiser = torch.optim.Adam(network.parameters(), lr=0.005)
    for _ in range(rounds):
        for rows in torch.randint(len(y), (UPDATES, BATCH)):
            kept = torch.nn.functional.dropout(torch.ones(BATCH, 31), 0.2)
            update(network, optimiser, windows[rows], kept, y[rows])
        if held_out is not None:
            with torch.no_grad():
                network(held_out, torch.ones(len(held_out), 31))


def fit(rows, rounds, refit):
    windows, y, split = torch.randn(rows, LAGS, INPUTS), torch.randn(rows), 3 * rows // 4
    for _ in range(MEMBERS):
        train(windows[:split], y[:split], rounds, windows[split:])
        train(windows, y, refit)


if __name__ == "__main__":
    torch.set_num_threads(int(sys.argv[1]))
    fit(64, 1, 1)
    began = time.perf_counter()
    for sizes in sys.argv[2:]:
        fit(*map(int, sizes.split(":")))
    print(time.perf_counter() - began)
