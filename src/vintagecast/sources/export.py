"""What was read, as plain tables that read back the same."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vintagecast.core.archive import Archive
from vintagecast.core.history import History
from vintagecast.sources.found import Loaded


def data_table(archive: Archive) -> pd.DataFrame:
    """One row for each change, and one for each vintage in which a series did not change."""
    histories = [_with_every_vintage(history) for history in archive]
    if not histories:
        return pd.DataFrame(columns=["entity", "series", "period", "vintage", "value"])
    sizes = [len(history.period) for history in histories]
    table = Archive(histories).to_frame()
    for name in ("frequency", "label", "unit"):
        texts = [str(getattr(history.info, name)) for history in histories]
        if any(texts):
            table[name] = pd.Index(texts).repeat(sizes)
    if any(history.info.codes for history in histories):
        table["tcode"] = np.concatenate([_codes(history) for history in histories])
    return table.assign(withdrawn=table["value"].isna())


def forecasts_table(loaded: Loaded) -> pd.DataFrame:
    forecasts = loaded.forecasts
    return forecasts.to_frame().assign(frequency=forecasts.table["frequency"])


def groups_table(loaded: Loaded) -> pd.DataFrame:
    return pd.DataFrame(list(loaded.groups.items()), columns=["entity", "group"])


def as_one_vintage(history: History, day: int) -> History:
    """The values that stood on `day`, dated by the last vintage out by then."""
    known = history.known_by(day)
    if not known.real or not len(known.period):
        return known
    periods = np.unique(known.period)
    values = known.values_at(periods, known.vintages[-1:])
    info = replace(known.info, codes=known.info.codes[-1:])
    return History.from_matrix(info, periods, known.vintages[-1:], values[:, None])


def _with_every_vintage(history: History) -> History:
    """The first period is said again in a vintage that changed nothing, so that it is counted."""
    quiet = np.setdiff1d(history.vintages, history.vintage)
    if not len(quiet):
        return history
    first = np.full(len(quiet), history.period[0])
    period, vintage = np.append(history.period, first), np.append(history.vintage, quiet)
    value = np.append(history.value, history.values_at(first, quiet))
    order = np.lexsort((vintage, period))
    return replace(history, period=period[order], vintage=vintage[order], value=value[order])


def _codes(history: History) -> np.ndarray:
    since = [day for day, _ in history.info.codes]
    codes = np.array([np.nan, *(code for _, code in history.info.codes)])
    return codes[np.searchsorted(since, history.vintage, side="right")]
