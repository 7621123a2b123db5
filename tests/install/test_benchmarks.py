"""The benchmarks' own logic. Nothing here depends on how long anything takes."""

import subprocess
import sys
from pathlib import Path

from benchmarks.measure import alternate, percentile, ratio


def test_every_side_gets_every_item_once_and_they_take_turns_to_go_first():
    order = " ".join(f"{side}{item}" for side, item in alternate(2, "abcde", 2))
    assert order == "0a 0b 1a 1b 1c 1d 0c 0d 0e 1e"


def test_a_percentile_is_a_value_that_was_measured():
    values = list(range(200, 0, -1))
    assert (percentile(values, 50), percentile(values, 99), percentile([7], 99)) == (100, 198, 7)


def test_a_ratio_over_its_limit_is_not_met_even_if_it_rounds_to_it():
    assert ratio("", 1.5, 1, 1.5).met
    assert not ratio("", 1.501, 1, 1.5).met


def test_a_benchmark_whose_suite_is_absent_is_skipped_and_the_next_one_runs(tmp_path):
    command = [sys.executable, "-X", "utf8", "-m", "benchmarks", "learn", "scale", "--suites", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, encoding="utf-8", check=True)
    assert "Skipped learn: there is no suite snips-stream" in done.stderr
    assert "Skipped scale" in done.stderr
    assert "| learn" not in done.stdout
