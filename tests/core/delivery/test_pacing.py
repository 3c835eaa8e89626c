from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from core.delivery.pacing import Pacer


@given(st.lists(st.floats(0, 3), min_size=1, max_size=80), st.integers(1, 5))
def test_no_window_holds_more_than_the_rate_and_the_burst_allow(gaps, burst):
    pacer, now, times = Pacer(), 0.0, []
    for gap in gaps:
        now += gap
        times.append(now + pacer.book("chat", now, 2.0, burst))
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(times))
    for first, began in enumerate(times):
        for count, ended in enumerate(times[first:], 1):
            assert count <= burst + (ended - began) / 2.0 + 1e-6


def test_one_key_does_not_hold_up_another():
    pacer = Pacer()
    assert [pacer.book(key, 0, 1.0) for key in "aaab"] == [0, 1, 2, 0]


def test_asking_books_nothing_while_there_is_a_wait_so_a_larger_burst_still_gets_in():
    pacer = Pacer()
    assert [pacer.try_book("group", 0, 3.0, burst=2) for _ in range(4)] == [0, 0, 3, 3]
    assert [pacer.try_book("group", 0, 3.0, burst=3) for _ in range(2)] == [0, 3]
