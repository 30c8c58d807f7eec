import pytest

from shop.pricing import Line


@pytest.mark.parametrize("quantity", [0, -3])
def test_line_without_units_is_refused(orders, stock, quantity):
    with pytest.raises(ValueError):
        orders.place([Line("kettle", 4000), Line("mug", 900, quantity)])
    assert (stock.available("mug"), stock.available("kettle")) == (5, 1)
    assert orders.place([Line("mug", 900)]).id == 1


def test_another_line_does_not_hide_it(orders):
    with pytest.raises(ValueError):
        orders.place([Line("mug", 900, 4), Line("mug", 5000, -1)])
