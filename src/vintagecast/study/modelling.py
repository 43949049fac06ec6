"""From the model options to an archive and a plan, for every command that runs models."""

from collections.abc import Mapping
from typing import Any

from vintagecast.backtesting.origins import Origins
from vintagecast.backtesting.plan import Plan
from vintagecast.backtesting.runner import Walk, target_frequency
from vintagecast.backtesting.unit import default_transform
from vintagecast.core.archive import Archive
from vintagecast.core.names import find_name
from vintagecast.core.periods import parse_period
from vintagecast.core.transforms import CODES, Transform
from vintagecast.errors import InputError, listing, unknown
from vintagecast.models.base import Model


def prepared(archive: Archive, study: Any) -> tuple[Archive, str]:
    """The archive cut to the chosen predictors and entities, with `--code`; and the target."""
    target = archive.find(study.target)
    archive = archive.with_codes({name: _code(name, code) for name, code in study.code.items()})
    if study.predictors:
        names = [archive.find(name, "--predictor") for name in study.predictors]
        archive = archive.select([target, *names])
    if study.entity:
        kept = {"", *(find_name(name, archive.panel(target), "--entity") for name in study.entity)}
        archive = Archive(history for history in archive if history.info.entity in kept)
    target_frequency(archive, target)
    return archive, target


def _code(name: str, text: str) -> int:
    known = CODES | {str(code): code for code in CODES.values()}
    if text.casefold() not in known:
        raise unknown(f"--code for {name}:", text, known)
    return known[text.casefold()]


def chosen_transform(
    archive: Archive, target: str, stated: str | None, first_origin: int
) -> tuple[Transform, list[str]]:
    """The stated transform, or the default with a note where that is growth."""
    if stated:
        return Transform(stated), []
    transform = default_transform(archive, target, first_origin)
    note = (
        f"{target} is positive and trending, so its growth on the period before is forecast. "
        "Use --transform to choose another unit."
    )
    return transform, [note] if transform is Transform.GROWTH else []


def plan_of(
    study: Any,
    archive: Archive,
    target: str,
    transform: Transform,
    models: Mapping[str, Model],
    origins: Origins,
    steps: int,
) -> Plan:
    since = None
    if study.estimate_from:
        first_day = parse_period(study.estimate_from, "--estimate-from").first_day
        since = target_frequency(archive, target).period_of(first_day)
    refit = getattr(study, "refit", 1)
    return Plan(
        target, transform, models, origins, steps, study.window, since, refit, study.seed,
        explain=True,
    )  # fmt: skip


def require_forecasts(walked: Walk, target: str) -> None:
    """Stop where no model could be fitted at any origin."""
    if not len(walked.forecasts):
        last = walked.failures.iloc[-1]
        raise InputError(
            f"No forecast of {target} could be made. At {last['origin']}, {last['source']} "
            f"failed: {last['reason']}. Give more data, or choose a simpler --model."
        )


def data_facts(archive: Archive, plan: Plan) -> dict[str, str]:
    """What the models saw, for the report."""
    simulated = sorted({history.info.name for history in archive if not history.real})
    predictors = [name for name in archive.names if name != plan.target]
    window = f"the last {plan.window} periods" if plan.window else "all history"
    refit = "every origin" if plan.refit == 1 else f"one origin in {plan.refit}"
    timing = "True real time: every series as published at each origin"
    if simulated:
        timing = (
            f"Pseudo real time for {listing(simulated, 6)}: revised values, each counted as known "
            "after a publication lag"
        )
    return {
        "Information": timing,
        "Predictors": f"{len(predictors)} ({listing(predictors, 8)})" if predictors else "None",
        "Estimation": f"On {window}, at {refit}",
    }
