import pytest

from shop.pricing import Line
from shop.stock import OutOfStock, Stock


@pytest.fixture
def now():
    return [0]


@pytest.fixture
def stock(now):
    stock = Stock(clock=lambda: now[0])
    stock.receive("mug", 5)
    return stock


def test_held_goods_are_out_of_reach(stock, orders):
    stock.reserve({"mug": 4}, until=10)
    assert stock.available("mug") == 1
    with pytest.raises(OutOfStock):
        orders.place([Line("mug", 900, 2)])
    with pytest.raises(OutOfStock):
        stock.reserve({"mug": 1, "spoon": 1}, until=10)
    assert stock.available("mug") == 1


def test_reservation_lapses_on_time(stock, now):
    number = stock.reserve({"mug": 5}, until=10)
    now[0] = 10
    stock.take({"mug": 1})
    with pytest.raises(KeyError):
        stock.claim(number)
    assert stock.available("mug") == 4


def test_claim_is_final_and_numbers_are_not_reused(stock, now):
    first = stock.reserve({"mug": 2}, until=10)
    stock.claim(first)
    stock.reserve({"mug": 1}, until=10)
    with pytest.raises(KeyError):
        stock.claim(first)
    now[0] = 99
    assert stock.available("mug") == 3
