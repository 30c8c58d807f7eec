"""Giving money back."""

import structlog

from shop.orders import Order

log = structlog.get_logger()


class RefundRefused(Exception):
    pass


def refund(order: Order, amount: int) -> int:
    """Refund part of an order, and return what can still be refunded."""
    if not 0 < amount <= order.paid - order.refunded:
        raise RefundRefused(f"cannot refund {amount} on order {order.id}")
    order.refunded += amount
    log.info("refund_issued", order_id=order.id, amount=amount)
    if order.refunded == order.paid:
        log.info("order_fully_refunded", order_id=order.id)
    return order.paid - order.refunded
