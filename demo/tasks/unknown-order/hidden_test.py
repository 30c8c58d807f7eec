import pytest
from structlog.testing import capture_logs

from shop import orders as module


def test_unknown_order_is_named_and_logged(orders):
    with capture_logs() as logs, pytest.raises(module.UnknownOrder) as caught:
        orders.get(7)
    assert caught.value.order_id == 7
    assert isinstance(caught.value, KeyError)
    assert [(it["event"], it["log_level"], it["order_id"]) for it in logs] == [
        ("order_not_found", "warning", 7)
    ]
