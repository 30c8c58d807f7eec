import pytest
from structlog.testing import capture_logs

from shop.pricing import Line
from shop.stock import OutOfStock

MUG = Line("mug", 900)
KETTLE = Line("kettle", 4000)


def test_order_records_what_was_paid(orders):
    order = orders.place([MUG, KETTLE], discount=50)
    assert orders.get(order.id).paid == 2945


def test_orders_are_numbered_in_turn(orders):
    assert [orders.place([MUG]).id for _ in range(3)] == [1, 2, 3]


def test_order_takes_its_stock(orders, stock):
    orders.place([Line("mug", 900, 2)])
    assert stock.available("mug") == 3


def test_repeated_lines_cannot_oversell(orders):
    with pytest.raises(OutOfStock):
        orders.place([KETTLE, KETTLE])


def test_empty_order_is_refused(orders):
    with pytest.raises(ValueError, match="at least one line"):
        orders.place([])


def test_order_is_logged(orders):
    with capture_logs() as logs:
        orders.place([MUG])
    assert [entry["event"] for entry in logs] == ["order_placed"]
