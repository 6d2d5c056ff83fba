"""A short run of tests/stress.py, whose whole length is for ./dev stress."""

from tests.harness import BIN
from tests.stress import stress


def test_64_clients_get_one_answer_for_each_job():
    assert stress(BIN / "gpucmpd", 400, judge_memory=False) == 0
