import pytest

from shop.orders import Orders
from shop.stock import Stock


@pytest.fixture
def stock():
    stock = Stock()
    stock.receive("mug", 5)
    stock.receive("kettle", 1)
    return stock


@pytest.fixture
def orders(stock):
    return Orders(stock)
