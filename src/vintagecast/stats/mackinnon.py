"""P-values of unit-root and cointegration statistics, from MacKinnon (1994).

statsmodels has the same tables, but takes longer to import than a regression study takes to run.
"""

from statistics import NormalDist

#: The tables stop at this many variables.
MOST_VARIABLES = 6

#: Without and with a trend, a row for each number of variables: the least, middle and greatest
#: statistic, then the polynomials in it (constant first) for below and above the middle.
_TABLES = (
    (
        (-18.83, -1.61, 2.74, 2.1659, 1.4412, 0.038269, 1.7339, 0.93202, -0.12745, -0.010368),
        (-18.86, -2.62, 0.92, 2.92, 1.5012, 0.039796, 2.1945, 0.64695, -0.29198, -0.042377),
        (-23.48, -3.13, 0.55, 3.4699, 1.4856, 0.03164, 2.5893, 0.45168, -0.36529, -0.050074),
        (-28.07, -3.47, 0.61, 3.9673, 1.4777, 0.026315, 3.0387, 0.45452, -0.33666, -0.041921),
        (-25.96, -3.78, 0.79, 4.5509, 1.5338, 0.029545, 3.5049, 0.52098, -0.29158, -0.033468),
        (-23.27, -3.93, 1, 5.1399, 1.6036, 0.034445, 3.9489, 0.58933, -0.25359, -0.02721),
    ),
    (
        (-16.18, -2.89, 0.7, 3.2512, 1.6047, 0.049588, 2.5261, 0.61654, -0.37956, -0.060285),
        (-21.15, -3.19, 0.63, 3.6646, 1.5419, 0.036448, 2.85, 0.5272, -0.36622, -0.051695),
        (-25.37, -3.5, 0.71, 4.0983, 1.5173, 0.029898, 3.221, 0.5255, -0.32685, -0.041501),
        (-26.63, -3.65, 0.93, 4.5844, 1.5338, 0.028796, 3.652, 0.59758, -0.27483, -0.032081),
        (-26.53, -3.8, 1.19, 5.0722, 1.5634, 0.029472, 4.0712, 0.66428, -0.23464, -0.02546),
        (-26.18, -4.36, 1.42, 5.53, 1.5914, 0.030392, 4.4735, 0.71757, -0.20681, -0.021196),
    ),
)


def mackinnon(statistic: float, trend: bool, variables: int) -> float:
    least, middle, greatest, *coefficients = _TABLES[trend][variables - 1]
    if not least <= statistic <= greatest:
        return float(statistic > greatest)
    polynomial = coefficients[:3] if statistic <= middle else coefficients[3:]
    return NormalDist().cdf(sum(one * statistic**power for power, one in enumerate(polynomial)))
