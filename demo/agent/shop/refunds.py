"""Giving money back."""

from shop.orders import Order


class RefundRefused(Exception):
    pass


def refund(order: Order, amount: int) -> int:
    """Refund part of an order, and return what can still be refunded."""
    if not 0 < amount <= order.paid - order.refunded:
        raise RefundRefused(f"cannot refund {amount} on order {order.id}")
    order.refunded += amount
    print(f"Refunded {amount} on order {order.id}")
    if order.refunded == order.paid:
        print(f"Order {order.id} is fully refunded")
    return order.paid - order.refunded
