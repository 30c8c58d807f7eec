import pytest

from shop import pricing


@pytest.mark.parametrize(
    ("amount", "weights", "shares"),
    [
        (100, [1, 1, 1], [34, 33, 33]),
        (10, [1, 2, 4], [1, 3, 6]),
        (1, [0, 5, 5], [0, 1, 0]),
        (0, [3, 4], [0, 0]),
        (10**20 + 1, [1, 1], [5 * 10**19 + 1, 5 * 10**19]),
    ],
)
def test_shares(amount, weights, shares):
    assert pricing.split(amount, weights) == shares


@pytest.mark.parametrize(
    ("amount", "weights"), [(-1, [1]), (5, [2, -1]), (5, [0]), (0, [])]
)
def test_nonsense_is_refused(amount, weights):
    with pytest.raises(ValueError):
        pricing.split(amount, weights)
