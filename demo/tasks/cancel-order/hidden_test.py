from shop.pricing import Line
from shop.refunds import refund


def test_cancelling_restocks_and_refunds_once(orders, stock):
    order = orders.place([Line("mug", 900, 2), Line("kettle", 4000), Line("mug", 900)])
    refund(order, 700)
    assert [orders.cancel(order.id), orders.cancel(order.id)] == [6000, 0]
    assert orders.get(order.id).refunded == 6700
    assert (stock.available("mug"), stock.available("kettle")) == (5, 1)


def test_fully_refunded_order_is_still_restocked(orders, stock):
    order = orders.place([Line("mug", 900)])
    refund(order, order.paid)
    assert orders.cancel(order.id) == 0
    assert stock.available("mug") == 5


def test_what_was_ordered_counts_and_not_the_callers_list(orders, stock):
    basket = [Line("mug", 900)]
    order = orders.place(basket)
    basket.clear()
    orders.cancel(order.id)
    assert stock.available("mug") == 5
