"""Checkout."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import structlog

from shop.pricing import Line, total
from shop.stock import Stock

log = structlog.get_logger()


@dataclass
class Order:
    id: int
    paid: int
    refunded: int = 0


class Orders:
    def __init__(self, stock: Stock) -> None:
        self._stock = stock
        self._orders: dict[int, Order] = {}

    def get(self, order_id: int) -> Order:
        return self._orders[order_id]

    def place(self, lines: Sequence[Line], discount: int = 0) -> Order:
        if not lines:
            raise ValueError("an order needs at least one line")
        order = Order(id=len(self._orders) + 1, paid=total(lines, discount))
        wanted: Counter[str] = Counter()
        for line in lines:
            wanted[line.sku] += line.quantity
        self._stock.take(wanted)
        self._orders[order.id] = order
        log.info("order_placed", order_id=order.id, paid=order.paid)
        return order
