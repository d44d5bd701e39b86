"""One comparison of a simulated figure with a published one."""

from dataclasses import dataclass
from enum import Enum


class Kind(Enum):
    SUM = "sum"
    CALIBRATION = "calibration"
    PREDICTION = "prediction"
    NETWORK = "network"
    BLIND = "blind"
    UNCONFIRMED = "unconfirmed"


@dataclass(frozen=True)
class Row:
    kind: Kind
    design: str
    figure: str
    unit: str
    published: float
    simulated: float
    cause: str = ""
    """Why it misses its aim."""

    @property
    def name(self) -> str:
        return f"{self.kind.value}: {self.design}: {self.figure}"

    @property
    def error(self) -> float:
        return self.simulated / self.published - 1

    @property
    def factor(self) -> float:
        return max(self.simulated / self.published, self.published / self.simulated)

    @property
    def is_judged_by_factor(self) -> bool:
        return self.kind in (Kind.NETWORK, Kind.BLIND)

    @property
    def is_miss(self) -> bool:
        if self.is_judged_by_factor:
            return self.factor > 2
        aim = {Kind.SUM: 0.02, Kind.CALIBRATION: 0.02, Kind.PREDICTION: 0.08}.get(self.kind)
        return aim is not None and abs(self.error) > aim
