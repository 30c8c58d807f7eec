import pytest

from shop.pricing import Line, discounted, subtotal, total


def test_subtotal_counts_every_unit():
    assert subtotal([Line("mug", 900, 3), Line("kettle", 4000)]) == 6700


def test_discount_takes_a_percentage_off():
    assert discounted(2000, 25) == 1500


def test_discount_rounds_in_the_customers_favour():
    assert discounted(999, 10) == 899


def test_discount_over_100_is_refused():
    with pytest.raises(ValueError, match="from 0 to 100"):
        discounted(1000, 101)


def test_small_order_pays_for_shipping():
    assert total([Line("mug", 900)]) == 1395


def test_shipping_is_free_from_the_threshold():
    assert total([Line("teapot", 5000)]) == 5000


def test_discount_can_lose_free_shipping():
    assert total([Line("teapot", 5000)], discount=10) == 4995
