import pytest
from structlog.testing import capture_logs

from shop.stock import OutOfStock


def warnings(logs):
    low = [
        it for it in logs if (it["event"], it["log_level"]) == ("stock_low", "warning")
    ]
    return [(it["sku"], it["available"]) for it in low]


def test_one_warning_for_each_fall(stock):
    stock.warn_at("mug", 3)
    with capture_logs() as logs:
        for _ in range(3):
            stock.take({"mug": 1})
        stock.receive("mug", 1)
        stock.take({"mug": 1})
        stock.receive("mug", 5)
        stock.take({"mug": 6, "kettle": 1})
    assert warnings(logs) == [("mug", 3), ("mug", 1)]


def test_level_of_zero_counts_and_a_refusal_does_not(stock):
    stock.warn_at("kettle", 0)
    with capture_logs() as logs:
        with pytest.raises(OutOfStock):
            stock.take({"kettle": 1, "mug": 9})
        stock.take({"kettle": 1})
    assert warnings(logs) == [("kettle", 0)]
