import importlib

import pytest


def cents(text):
    return importlib.import_module("shop.money").cents(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12", 1200),
        ("12.5", 1250),
        (" $1,299.99 ", 129999),
        (".75", 75),
        ("0.29", 29),
        ("90071992547409.93", 9007199254740993),
    ],
)
def test_prices(text, expected):
    assert cents(text) == expected


@pytest.mark.parametrize(
    "text", ["", "$", ".", "-1", "1.999", "1,29", "1234,567", "1e3", "nan"]
)
def test_other_text_is_refused(text):
    with pytest.raises(ValueError):
        cents(text)
