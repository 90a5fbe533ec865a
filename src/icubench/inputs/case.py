"""One sample as plain Python values, for methods that read it as text. It holds no label."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Case:
    stay_id: int | str
    hour: int
    static: dict[str, Any] = field(default_factory=dict)
    hours: list[int] = field(default_factory=list)
    measured: dict[str, list[float | None]] = field(default_factory=dict)
    carried: dict[str, list[float | None]] = field(default_factory=dict)  # forward-filled through the stay
    facts: dict[str, Any] = field(default_factory=dict)  # MIMIC-DOS only
    # From before the window; background.py adds them.
    earlier: dict[str, int] = field(default_factory=dict)  # the hour in which each variable was last measured
    baselines: list[tuple[int, float]] = field(default_factory=list)  # hour and value of the lowest creatinines
