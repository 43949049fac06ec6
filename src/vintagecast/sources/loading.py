"""The one path by which every command reads its inputs."""

import hashlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from vintagecast.core.archive import Archive
from vintagecast.core.forecasts import Forecasts
from vintagecast.sources.containers import Member, files_in, read_bytes, unpack
from vintagecast.sources.file import File, NoTable
from vintagecast.sources.found import Fingerprint, Found, Loaded, Reading, Want
from vintagecast.sources.frames import as_pandas
from vintagecast.sources.merge import from_releases, merged


def load(
    inputs: Sequence[Any],
    reading: Reading = Reading(),  # noqa: B008
    *,
    want: Want = "any",
    series: Collection[str] | None = None,
) -> Loaded:
    hint = None if series is None else tuple(sorted(series))
    parts: list[tuple[str, Found]] = []
    prints = []
    for given in inputs:
        if isinstance(given, Archive):
            parts.append(("archive", Found("archive", list(given))))
        elif isinstance(given, Forecasts):
            parts.append(("forecasts", Found("forecasts", forecasts=[given])))
        elif isinstance(given, str | os.PathLike):
            for path in files_in(Path(given)):
                content = read_bytes(path)
                for member in unpack(Member(path.name, str(path), content)):
                    parts.append((member.place, _read(File(*member, reading, want, hint))))
                digest = hashlib.sha256(content).hexdigest()
                prints.append(Fingerprint(str(path), digest, len(content), parts[-1][1].layout))
        else:
            file = File("", "the frame", b"", reading, want, hint, as_pandas(given, "the frame"))
            parts.append((file.place, _read(file)))
    notes = [note for _, found in parts for note in found.notes]
    histories = [(place, one) for place, found in parts for one in found.histories]
    histories += from_releases([(place, one) for place, found in parts for one in found.releases])
    forecasts = Forecasts.join(one for _, found in parts for one in found.forecasts)
    groups = {entity: group for _, found in parts for entity, group in found.groups.items()}
    return Loaded(Archive(merged(histories, notes)), forecasts, groups, notes, prints)


def _read(file: File) -> Found:
    from vintagecast.sources.publishers import READERS

    for reader in READERS:
        if found := reader(file):
            return found
    raise NoTable(f"{file.place}: the layout is not known.")
