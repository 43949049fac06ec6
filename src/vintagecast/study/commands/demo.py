from dataclasses import dataclass

from vintagecast.study.base import Study


@dataclass(frozen=True, kw_only=True, eq=False)
class Demo(Study):
    """Backtest US GDP growth on built-in data, offline."""
