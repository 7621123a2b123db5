"""Score a router on labelled cases. `docs/evaluation.md` defines the file format and each figure."""

from kernel_host.evaluation.report import Report, Result
from kernel_host.evaluation.scoring import evaluate, evaluate_suite
from kernel_host.evaluation.suite import Suite, load_cases, load_suite

__all__ = ["Report", "Result", "Suite", "evaluate", "evaluate_suite", "load_cases", "load_suite"]
