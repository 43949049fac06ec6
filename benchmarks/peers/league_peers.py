"""The peers' answers to the league's questions: `python league_peers.py FOLDER PEER ...`.

It needs statsforecast, chronos-forecasting and pyarrow. Each task is saved as it ends, so a run
that was stopped resumes. The peers are never given the outturns. AutoARIMA, which takes ten times
as long as the others, answers the first third of each task.
"""

import functools
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

LEVELS = [0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95]
STEPS = {1: 6, 4: 8, 12: 18}
BANDS = ["lo-90", "lo-80", "lo-50", "mean", "hi-50", "hi-80", "hi-90"]


def statistical(name: str, past: np.ndarray, per_year: int) -> np.ndarray:
    from statsforecast import models

    # As R's auto.arima does, the search uses an approximate likelihood on long series.
    settings = {"approximation": len(past) > 150} if name == "AutoARIMA" else {}
    model = getattr(models, name)(season_length=per_year, **settings)
    try:
        answer = model.forecast(np.array(past), STEPS[per_year], level=[50, 80, 90])
    except Exception as error:
        print(name, "failed:", error)
        return np.full((STEPS[per_year], len(LEVELS)), np.nan)
    return np.column_stack([answer[band] for band in BANDS])


@functools.cache
def pipeline():
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")


def chronos(pasts: list[np.ndarray], per_year: int) -> list[np.ndarray]:
    quantiles, _ = pipeline().predict_quantiles(
        [np.array(past) for past in pasts], STEPS[per_year], LEVELS, batch_size=32
    )
    return [one[0].numpy().astype(float) for one in quantiles]


def main(folder: Path, peers: list[str]) -> None:
    warnings.simplefilter("ignore")
    asked = pd.read_parquet(folder / "questions.parquet")
    for peer in peers:
        for task, rows in asked.groupby("task"):
            path = folder / peer / f"{task}.parquet"
            if path.exists():
                continue
            if peer == "AutoARIMA":
                rows = rows.head(len(rows) // 3)
            per_year, began = int(rows["per_year"].iloc[0]), time.process_time()
            if peer == "Chronos-2":
                answers = chronos(list(rows["past"]), per_year)
            else:
                answers = [statistical(peer, past, per_year) for past in rows["past"]]
            path.parent.mkdir(exist_ok=True)
            table = pd.DataFrame({"key": rows["key"], "quantiles": [a.ravel() for a in answers]})
            table.to_parquet(path.with_suffix(".part"))
            path.with_suffix(".part").rename(path)
            print(f"{peer}, {task}: {time.process_time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
