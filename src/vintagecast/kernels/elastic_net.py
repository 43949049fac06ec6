"""The elastic-net path from cross-products, by coordinate descent (Friedman et al. 2010)."""

import numpy as np

from vintagecast.kernels.compile import Array, kernel

_MOST_SWEEPS = 100_000


@kernel
def elastic_net_path(
    gram: Array, covariance: Array, absolute: Array, squared: Array, tolerance: float
) -> Array:
    """A row for each pair of penalties: the b that minimises

        b'Gb/2 - c'b + absolute |b| + squared b'b/2.

    Each starts from the one before, and stops when no slope moves by more than `tolerance`.
    """
    count = len(covariance)
    path, slopes, residual = np.zeros((len(absolute), count)), np.zeros(count), covariance.copy()
    for position in range(len(absolute)):
        for _ in range(_MOST_SWEEPS):
            largest = 0.0
            for j in range(count):
                alone = residual[j] + gram[j, j] * slopes[j]
                excess = max(abs(alone) - absolute[position], 0.0)
                change = np.sign(alone) * excess / (gram[j, j] + squared[position]) - slopes[j]
                if change != 0:
                    slopes[j] += change
                    largest, products = max(largest, abs(change)), gram[j]
                    for m in range(count):
                        residual[m] -= change * products[m]
            if largest <= tolerance:
                break
        for j in range(count):
            path[position, j] = slopes[j]
    return path
