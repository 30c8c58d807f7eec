"""What is on the shelves."""

from collections import Counter
from collections.abc import Mapping

import structlog

log = structlog.get_logger()


class OutOfStock(Exception):
    pass


class Stock:
    def __init__(self) -> None:
        self._units: Counter[str] = Counter()

    def available(self, sku: str) -> int:
        return self._units[sku]

    def receive(self, sku: str, quantity: int) -> None:
        if quantity <= 0:
            raise ValueError(f"a delivery needs at least one unit, not {quantity}")
        self._units[sku] += quantity
        log.info("stock_received", sku=sku, quantity=quantity)

    def take(self, wanted: Mapping[str, int]) -> None:
        """Take everything that is wanted, or nothing."""
        for sku, quantity in wanted.items():
            if self._units[sku] < quantity:
                log.warning("out_of_stock", sku=sku, wanted=quantity)
                raise OutOfStock(sku)
        self._units.subtract(wanted)
