"""What an order costs."""

from collections.abc import Iterable
from dataclasses import dataclass

SHIPPING = 495
FREE_SHIPPING_FROM = 5000


@dataclass(frozen=True)
class Line:
    sku: str
    unit_price: int
    quantity: int = 1


def subtotal(lines: Iterable[Line]) -> int:
    return sum(line.unit_price * line.quantity for line in lines)


def discounted(amount: int, percent: int) -> int:
    """Take a percentage off, rounding in the customer's favour."""
    if not 0 <= percent <= 100:
        raise ValueError(f"a discount must be from 0 to 100, not {percent}")
    return amount * (100 - percent) // 100


def total(lines: Iterable[Line], discount: int = 0) -> int:
    goods = discounted(subtotal(lines), discount)
    return goods if goods >= FREE_SHIPPING_FROM else goods + SHIPPING
