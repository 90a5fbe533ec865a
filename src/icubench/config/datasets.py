"""One entry of the config's `datasets` list."""

from typing import Literal

from icubench.config.reading import Name, Settings


class DatasetSpec(Settings):
    name: Name
    source: Literal["mimic_iv", "eicu", "hirid", "mimic_iii", "yaib", "table", "meds"]
    path: str | None = None
    protocol: Name = "prospective"
    access: Literal["restricted", "open", "synthetic"] = "restricted"
