"""The one way kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

#: Lets sums be reordered, and so vectorised, while NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function, reorder: bool = True) -> Function:
    """Compile on first use, without the GIL, and cache the machine code on disk."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    options["fastmath"] = _REORDER if reorder else False
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Numba found no folder that it may write to.
        return cast(Function, numba.njit(**options)(function))


def exact_kernel(function: Function) -> Function:
    """Keeps the order of sums, which can otherwise differ between fresh and cached code."""
    return kernel(function, reorder=False)
