"""Sources as a reader knows them: `spf` is shown as SPF, and explained once."""

import re
from collections.abc import Iterable

#: Name in the tables: (name in a report, what it is).
_KNOWN = {
    "spf": ("SPF", "the consensus of the Survey of Professional Forecasters"),
    "tealbook": ("Tealbook", "the Federal Reserve staff's forecast"),
    "weo": ("WEO", "the IMF's World Economic Outlook"),
    "auto": ("auto", "vintagecast's default combination of models"),
    "mean": ("mean", "the average of the history known at the time"),
    "random_walk": ("random walk", "no change from the last known value"),
    "ar": ("AR", "a regression on the series' own past"),
    "arx": ("ARX", "a regression on the past of the series and its predictors"),
    "arima": ("ARIMA", "an autoregressive moving-average model"),
    "ridge": ("ridge", "a regression on all predictors, shrunk toward zero"),
    "lasso": ("LASSO", "a regression that keeps only the useful predictors"),
    "pcr": ("PCR", "a regression on the predictors' principal components"),
    "bridge": ("bridge", "regressions on each indicator, its missing months forecast"),
    "dfm": ("DFM", "a dynamic factor model"),
    "var": ("VAR", "a vector autoregression"),
    "bvar": ("BVAR", "a Bayesian vector autoregression"),
    "forest": ("forest", "a random forest"),
    "boosting": ("boosting", "gradient-boosted trees"),
    "lstm": ("LSTM", "an ensemble of recurrent neural networks"),
    "base_rate": ("base rate", "how often the event had happened"),
    "probit": ("probit", "a probability from the slope of the yield curve"),
    "logit": ("logit", "a probability from all indicators, shrunk toward the base rate"),
    "combined": ("combined", "the calibrated combination of the models"),
    "ex_ante": ("ex ante", "the forecast with the regressors forecast too"),
    "ecm": ("ECM", "the error-correction model"),
    "null_model": ("null model", "the historical average over all countries"),
    "shrunk": ("shrunk", "the forecast pulled toward the average, as its past record suggested"),
    "repaired": ("repaired", "the forecast corrected from its own record at the time"),
}


class SourceNames:
    """Respells the product's and publishers' sources that a result holds, and no other word."""

    def __init__(self, sources: Iterable[str] = ()) -> None:
        stems = (source.partition("(")[0] for source in sources)
        self._stems = [stem for stem in dict.fromkeys(stems) if stem in _KNOWN]
        words = "|".join(self._stems) or "(?!)"
        self._pattern = re.compile(rf"(?<![\w'`=./-])(?<!--model )({words})(?![\w`=/-]|\.\w)")

    @property
    def glossary(self) -> list[tuple[str, str]]:
        return [_KNOWN[stem] for stem in self._stems]

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: _KNOWN[found[1]][0], text)

    def sentence(self, text: str) -> str:
        shown = self(text)
        return shown[:1].upper() + shown[1:] if self._pattern.match(text) else shown
