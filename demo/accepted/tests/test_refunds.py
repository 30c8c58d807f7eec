import pytest

from shop.orders import Order
from shop.refunds import RefundRefused, refund


def test_partial_refund_leaves_the_rest():
    assert refund(Order(id=1, paid=2000), 500) == 1500


def test_full_refund_leaves_nothing():
    assert refund(Order(id=1, paid=2000), 2000) == 0


def test_refunds_add_up():
    order = Order(id=1, paid=2000, refunded=300)
    refund(order, 200)
    assert order.refunded == 500


def test_refund_cannot_exceed_what_is_left():
    with pytest.raises(RefundRefused):
        refund(Order(id=1, paid=2000, refunded=1500), 501)


def test_refund_must_be_positive():
    with pytest.raises(RefundRefused):
        refund(Order(id=1, paid=2000), 0)
