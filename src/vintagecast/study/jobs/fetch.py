"""Download named sources, and the inputs of study files."""

import os
from pathlib import Path
from typing import cast

import pandas as pd

from vintagecast.core.findings import Findings
from vintagecast.errors import InputError, listing
from vintagecast.sources.download import Outcome, download
from vintagecast.sources.download.catalogue import kind_of
from vintagecast.sources.download.names import paths_of
from vintagecast.study.commands.fetch import Fetch
from vintagecast.study.result import Result
from vintagecast.study.study_file import input_paths, open_study


def run(given: Fetch) -> Result:
    folder, findings = Path(given.data), Findings()
    paths = []
    for source in given.sources:
        if source.casefold().endswith(".toml"):
            paths += _of_study(source, folder, findings)
        else:
            paths += paths_of(source)
    outcomes = download(paths, folder, cast(dict[str, str], given.address), given.progress)
    saved = [outcome for outcome in outcomes if not outcome.failure]
    summary = f"{len(saved)} of {len(outcomes)} files are ready in {folder}."
    if failures := [outcome.failure for outcome in outcomes if outcome.failure]:
        raise InputError("\n".join([summary, *failures, *findings.notes]))
    files = pd.DataFrame(saved, columns=Outcome._fields).drop(columns="failure")
    findings.tables["files"] = files.astype(str)
    findings.conclusions.insert(0, summary)
    return Result(given, findings)


def _of_study(study: str, folder: Path, findings: Findings) -> list[str]:
    inputs = study_inputs(Path(study), folder)
    if lacking := [path for path in inputs if not kind_of(path) and not (folder / path).exists()]:
        findings.notes.append(
            f"{study} also needs {listing(lacking, 50)}, which cannot be downloaded. "
            "The comment at the top of the study says where to look."
        )
    findings.conclusions.append(f"Run it with: vintagecast run {study} --data {folder}")
    return inputs


def study_inputs(study: Path, folder: Path) -> list[str]:
    """The paths that a study reads, from the data folder."""
    paths = input_paths(open_study(study, folder, {}))
    return [Path(os.path.relpath(path, folder)).as_posix() for path in paths]
