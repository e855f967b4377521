from collections.abc import Mapping

from engine.errors import UsageError
from engine.home import Home


class Threshold:
    def stands(self, probabilities: Mapping[str, float]) -> bool:
        raise NotImplementedError


def frozen_threshold(home: Home, judge: str) -> Threshold:
    raise UsageError("The cascade has no threshold yet.")
