"""The forecast: a backtest with one origin, its track record, and the news behind it."""

from vintagecast.backtesting.plan import Plan
from vintagecast.core.archive import Archive
from vintagecast.core.findings import Findings
from vintagecast.core.forecasts import Forecasts
from vintagecast.core.names import readable
from vintagecast.core.periods import iso
from vintagecast.core.transforms import Transform
from vintagecast.study import modelling
from vintagecast.study.commands.forecast import Forecast
from vintagecast.study.forecasting import changes, planning, sentences, track_record
from vintagecast.study.forecasting.scenario import conditional_forecasts
from vintagecast.study.forecasting.tables import Outlook
from vintagecast.study.loader import Loader
from vintagecast.study.result import Result


def run(study: Forecast) -> Result:
    loader = Loader(study)
    archive, plan, notes = planning.planned(study, loader)
    since = planning.news_day(study, archive, plan)
    conditional = Forecasts.join([])
    if study.scenario:
        assumed = loader.load(study.scenario, "data").archive
        conditional, more = conditional_forecasts(archive, plan, assumed, study.workers)
        notes += more
    today, earlier = track_record.today_and_earlier(archive, plan, study.workers)
    if not conditional:
        modelling.require_forecasts(today, plan.target)

    findings = track_record.scored(archive, plan, earlier)
    outlook = Outlook.of(archive, plan, [conditional, today.forecasts], earlier)
    findings.tables = {
        "forecasts": outlook.forecasts(),
        "annual": outlook.annual(),
        **findings.tables,
        "failures": today.failures,
        **today.details,
    }
    findings.views |= {"history": outlook.history(), "labels": archive.labels()}
    findings.notes += notes + today.notes + loader.notes
    if since is not None:
        changes.add_changes(findings, archive, plan, today.forecasts, since, study.workers)
    _describe(findings, archive, plan)
    findings.facts |= modelling.data_facts(archive, plan, study.backfill)
    return Result(study, findings, loader.fingerprints)


def _describe(findings: Findings, archive: Archive, plan: Plan) -> None:
    name = readable(plan.target, next(iter(archive.panel(plan.target).values())).info.label)
    unit, day = plan.transform.description, max(planning.days_of(plan).values())
    stated = "" if plan.transform is Transform.LEVEL else unit
    findings.conclusions[:0] = sentences.conclusions(findings, name, stated)
    findings.facts = {"Series": name, "Unit": unit, "As of": iso(day)} | findings.facts
