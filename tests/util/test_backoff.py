from firstread.util.backoff import backoff_seconds


def test_the_wait_doubles_up_to_the_longest():
    waits = [backoff_seconds(failures, first=15, longest=100) for failures in range(6)]
    assert waits == [0, 15, 30, 60, 100, 100]


def test_any_number_of_failures_gives_the_longest_wait():
    assert backoff_seconds(10**6, first=0.5, longest=20) == 20


def test_a_requested_wait_is_honoured_between_the_backoff_and_the_longest():
    waits = [backoff_seconds(1, first=2, longest=20, at_least=asked) for asked in (-5, 1, 7, 999)]
    assert waits == [2, 2, 7, 20]


def test_jitter_only_lengthens_the_wait():
    waits = {backoff_seconds(2, first=2, longest=20, jitter=0.25) for _ in range(50)}
    assert len(waits) > 1
    assert all(4 <= wait <= 5 for wait in waits)
