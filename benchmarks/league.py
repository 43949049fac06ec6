"""The league of single-series forecasts: `python benchmarks/league.py FOLDER HALF [MODEL ...]`.

FOLDER keeps the peers' forecasts under a digest of the questions. They are made on the first run by
the Python in VINTAGECAST_PEER_PYTHON. HALF is `development`, on which to choose, or `reported`.
"""

import argparse
import hashlib
import subprocess
from pathlib import Path

import league_tasks
import numpy as np
import pandas as pd
from timing import HERE, PEER_PYTHON

import vintagecast
from vintagecast.data.quantiles import COLUMNS, LEVELS

PEERS = ["AutoETS", "AutoTheta", "Chronos-2", "AutoARIMA"]
LOSSES = {"absolute": "Absolute error", "pinball": "Pinball loss"}
_LABELS = {1: "{0}", 4: "{0}Q{1}", 12: "{0}-{1:02}"}
#: A forecast's scaled loss counts as at most this, so that one hyperinflation decides nothing.
_MOST_LOSS = 10


def asked(league: Path, half: str) -> tuple[pd.DataFrame, Path]:
    """The half's questions, and the folder for the answers to exactly those."""
    questions = league_tasks.questions().query("half == @half")
    values = np.concatenate([*questions["past"], *questions["future"]]).astype(np.float32)
    folder = league / f"{half}-{hashlib.sha256(values.tobytes()).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    questions.drop(columns="future").to_parquet(folder / "questions.parquet")
    return questions.set_index("key"), folder


def peer_forecasts(folder: Path, peer: str, tasks: list[str]) -> pd.Series:
    paths = [folder / peer / f"{task}.parquet" for task in tasks]
    if not all(path.exists() for path in paths):
        subprocess.run([PEER_PYTHON, HERE / "peers/league_peers.py", folder, peer], check=True)
    return pd.concat(map(pd.read_parquet, paths)).set_index("key")["quantiles"]


def our_forecasts(questions: pd.DataFrame, model: str) -> pd.Series:
    """Through `forecast`, as a user would: each task is a panel, and each question an entity.

    Histories are moved by whole years to end together. The model is never given an outturn.
    """
    made = {}
    for (_, per_year), rows in questions.groupby(["task", "per_year"]):
        cells = []
        for key, start, past in zip(rows.index, rows["start"], rows["past"], strict=True):
            periods = start + np.arange(len(past))
            years, seasons = np.divmod(periods, per_year)
            labels = map(_LABELS[per_year].format, years - years[-1] + 2019, seasons + 1)
            cells += [(key, label, value) for label, value in zip(labels, past, strict=True)]
        table = pd.DataFrame(cells, columns=["entity", "period", "y"])
        steps = league_tasks.STEPS[per_year]
        result = vintagecast.forecast(
            table, models=[model], transform="level", steps=steps, jobs=1, progress=False
        )
        ours = result.forecasts.assign(q50=result.forecasts["value"]).sort_values("steps")
        made |= {key: own[list(COLUMNS)].to_numpy().ravel() for key, own in ours.groupby("entity")}
    return pd.Series(made)


def scored(questions: pd.DataFrame, forecasts: pd.Series) -> pd.DataFrame:
    """Each question's losses, over its mean absolute change on the year in the last ten years."""
    rows, levels = {}, np.array(LEVELS)
    for key, quantiles in forecasts.items():
        per_year, past, future = questions.loc[key, ["per_year", "past", "future"]]
        recent = past[-11 * per_year :]
        scale = np.abs(recent[per_year:] - recent[:-per_year]).mean()
        errors = (future[:, None] - quantiles.reshape(len(future), -1)) / scale
        rows[key] = {
            "absolute": np.abs(errors[:, LEVELS.index(0.5)]).mean(),
            "pinball": 2 * np.maximum(levels * errors, (levels - 1) * errors).mean(),
            "held": (
                (errors[:, LEVELS.index(0.1)] >= 0) & (errors[:, LEVELS.index(0.9)] <= 0)
            ).mean(),
        }
    return pd.DataFrame(rows).T.reindex(questions.index)


def markdown(table: pd.DataFrame, form: str) -> str:
    lines = [["Task", *table.columns], ["---"] * (1 + table.shape[1])]
    lines += [[task, *(format(cell, form) for cell in row)] for task, row in table.iterrows()]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def compared(
    losses: pd.DataFrame, questions: pd.DataFrame, one: str, other: str
) -> tuple[pd.Series, float]:
    """Ratios of mean losses, on the questions that both answered, and their geometric mean.

    Also the standard error of that mean's log, clustered by family.
    """
    own, theirs = (losses[name][losses[[one, other]].notna().all(axis=1)] for name in (one, other))
    tasks, families = (questions.loc[own.index, name] for name in ("task", "family"))
    ratios = own.groupby(tasks).mean() / theirs.groupby(tasks).mean()
    shares = [loss / loss.groupby(tasks).transform("sum") for loss in (own, theirs)]
    error = np.linalg.norm((shares[0] - shares[1]).groupby(families).sum()) / len(ratios)
    ratios["All"] = np.exp(np.log(ratios).mean())
    return ratios, float(error)


def report(questions: pd.DataFrame, scores: dict[str, pd.DataFrame]) -> None:
    everyone = pd.concat(scores, axis=1).swaplevel(axis=1)
    print(f"Answered, of {len(questions)}: {everyone['pinball'].count().to_dict()}")
    for model in (name for name in scores if name not in PEERS):
        for loss, title in LOSSES.items():
            capped = everyone[loss].clip(upper=_MOST_LOSS)
            against = {peer: compared(capped, questions, model, peer) for peer in PEERS}
            table = pd.DataFrame({peer: ratios for peer, (ratios, _) in against.items()})
            table.loc["Its standard error"] = [error for _, error in against.values()]
            table.loc["All, without the cap"] = [
                compared(everyone[loss], questions, model, peer)[0]["All"] for peer in PEERS
            ]
            print(f"\n{title} of {model}, over each peer's\n\n{markdown(table, '.3f')}")
    held = everyone["held"].groupby(questions["task"]).mean()
    print(f"\nShare held by the 80% band\n\n{markdown(held, '.0%')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("half", choices=league_tasks.HALVES)
    parser.add_argument("models", nargs="*", default=["auto"])
    given = parser.parse_args()
    questions, folder = asked(given.folder, given.half)
    print(f"Questions: {folder.name}")
    tasks = questions["task"].unique().tolist()
    forecasts = {peer: peer_forecasts(folder, peer, tasks) for peer in PEERS}
    forecasts |= {model: our_forecasts(questions, model) for model in given.models}
    report(questions, {name: scored(questions, made) for name, made in forecasts.items()})


if __name__ == "__main__":
    main()
