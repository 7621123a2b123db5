"""Speed measurements, each beside its baseline and its target. `docs/benchmarks.md` gives the method."""
