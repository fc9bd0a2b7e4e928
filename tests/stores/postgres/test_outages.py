import threading

import pytest

from gemmamem import UnavailableError
from gemmamem.stores.postgres.outages import Outage


def test_during_an_outage_one_caller_at_a_time_may_try():
    outage = Outage()
    outage.begin()
    for _ in range(2):
        with outage.admitted(), pytest.raises(UnavailableError), outage.admitted():
            pass


def test_those_who_wait_are_let_in_when_the_trial_succeeds(monkeypatch):
    monkeypatch.setattr("gemmamem.stores.postgres.outages._GRACE", 60)
    outage, admitted = Outage(), threading.Event()
    outage.begin()

    def wait():
        with outage.admitted():
            admitted.set()

    with outage.admitted():
        threading.Thread(target=wait, daemon=True).start()
        assert not admitted.wait(0.05)
        outage.end()
        assert admitted.wait(30)
