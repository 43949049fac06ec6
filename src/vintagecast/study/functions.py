"""Each command as a Python function, with its options as keywords."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec

from vintagecast.errors import unknown
from vintagecast.study.base import Command
from vintagecast.study.options import declared

if TYPE_CHECKING:
    from vintagecast.study.result import Result

Options = ParamSpec("Options")


def as_function(command: Callable[Options, Command]) -> Callable[Options, "Result"]:
    options = declared(command)
    names = [one.name for one in options]
    signature = inspect.signature(command)
    kinds = [signature.parameters[name].kind for name in names]
    takes_several = (
        kinds.count(inspect.Parameter.POSITIONAL_OR_KEYWORD) == 1 and options[0].repeatable
    )

    def function(*positional: Options.args, **keywords: Options.kwargs) -> "Result":
        for keyword in keywords:
            if keyword not in names:
                raise unknown("option", keyword, names)
        if takes_several and len(positional) > 1:
            return command(positional, **keywords).run()
        return command(*positional, **keywords).run()

    function.__name__ = function.__qualname__ = command.__name__.lower()
    function.__module__ = "vintagecast"
    function.__doc__ = "\n".join(
        [inspect.getdoc(command) or "", "", *(f"{o.name}: {o.option.help}" for o in options)]
    )
    vars(function)["__signature__"] = signature.replace(return_annotation="Result")
    return function
