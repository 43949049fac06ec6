"""Each example study from its files to its report, with nothing cached. Results go to out/."""

from collections.abc import Iterator

from timing import DATA, HERE, Case, command_line


def cases() -> Iterator[Case]:
    for study in sorted((HERE.parent / "examples").glob("*.toml")):
        timing = command_line(
            "run", study, "--data", DATA, "--out", HERE.parent / "out" / study.stem
        )
        yield Case(f"`run examples/{study.name}`", timing)
