import pytest

from shop.stock import OutOfStock


def test_unknown_item_has_no_stock(stock):
    assert stock.available("spoon") == 0


def test_deliveries_add_up(stock):
    stock.receive("mug", 2)
    assert stock.available("mug") == 7


def test_empty_delivery_is_refused(stock):
    with pytest.raises(ValueError, match="at least one unit"):
        stock.receive("mug", 0)


def test_last_unit_can_be_taken(stock):
    stock.take({"kettle": 1})
    assert stock.available("kettle") == 0


def test_shortage_names_the_item(stock):
    with pytest.raises(OutOfStock, match="kettle"):
        stock.take({"kettle": 2})


def test_shortage_takes_nothing(stock):
    with pytest.raises(OutOfStock):
        stock.take({"mug": 1, "kettle": 2})
    assert stock.available("mug") == 5
