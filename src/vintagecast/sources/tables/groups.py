"""A table of entities and their groups."""

from vintagecast.core.escaping import unescaped
from vintagecast.sources.found import Found
from vintagecast.sources.publishers.countries import country_code
from vintagecast.sources.tables.table import Table


def read_groups(table: Table) -> Found:
    groups: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for row, pair in enumerate(zip(table["entity"].texts(), table["group"].texts(), strict=True)):
        entity, group = map(unescaped, pair)
        group = spelling.setdefault(group.casefold(), group)
        if entity and group and groups.setdefault(entity, group) != group:
            raise table["entity"].error(
                row, f"is in the groups '{groups[entity]}' and '{group}'. Keep one."
            )
    as_at_the_imf = {country_code(entity): group for entity, group in groups.items()}
    return Found("groups", groups=as_at_the_imf | groups)
