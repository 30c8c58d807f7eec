import pytest

from shop.pricing import Line
from shop.stock import OutOfStock

KETTLE = Line("kettle", 4000)
MUG = Line("mug", 900)


def test_same_key_gives_the_same_order(orders, stock):
    first = orders.place([KETTLE], key="a")
    assert orders.place((KETTLE,), key="a").id == first.id
    assert stock.available("kettle") == 0


def test_other_request_under_the_key_is_refused(orders):
    basket = [MUG]
    orders.place(basket, key="a")
    with pytest.raises(ValueError):
        orders.place(basket, discount=10, key="a")
    basket.append(MUG)
    with pytest.raises(ValueError):
        orders.place(basket, key="a")


def test_failure_leaves_the_key_free(orders, stock):
    with pytest.raises(OutOfStock):
        orders.place([KETTLE, KETTLE], key="a")
    assert orders.place([KETTLE], key="a").id == 1


def test_orders_without_a_key_are_apart(orders):
    assert [orders.place([MUG]).id for _ in range(2)] == [1, 2]
