"""Series without vintages, from the cells of their periods and their values."""

import numpy as np

from vintagecast.core.arrays import Floats
from vintagecast.core.history import History, SeriesInfo
from vintagecast.sources.cells import Cells
from vintagecast.sources.dates import Stamps
from vintagecast.sources.publishers.headed import ascending


def latest_only(info: SeriesInfo, cells: Cells, written: Stamps, values: Floats) -> History:
    """`written` is what `cells` spell. A period may hold only one value."""
    held = ~np.isnan(values)
    ordinals = written[held].periods(info.frequency)
    ascending(cells[held], ordinals)
    return History.without_vintages(info, ordinals, values[held])
