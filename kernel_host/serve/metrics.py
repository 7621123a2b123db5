"""Counts and times for Prometheus. They are this replica's, since it started."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, ProcessCollector, generate_latest

from kernel_host.serve.keys import Tenant

_SECONDS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class Metrics:
    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"kernel_host_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(f"kernel_host_{name}", meaning, labels, registry=registry, buckets=_SECONDS)

        self.requests = counter("requests", "Requests for a model, by who answered.", "tenant", "path")
        self.would_be_local = counter("would_be_local", "Requests passed on only for want of --answer.", "tenant")
        self.comparisons = counter("comparisons", "The router's calls compared with the model's.", "tenant", "result")
        self.audits = counter("audits", "Requests that could have been answered, but were checked.", "tenant", "result")
        self.tokens_saved = counter("tokens_saved", "An estimate of the tokens that local answers saved.", "tenant")
        self.seconds_saved = counter("seconds_saved", "An estimate of the time that local answers saved.", "tenant")
        self.unstudied = counter("unstudied", "Requests that taught nothing, as the router was too busy.", "tenant")
        self.refusals = counter("refusals", "Errors that kernel-host itself answered with.", "status")
        self.failures = counter("failures", "Failures that made requests pass through.", "part")
        self.request_seconds = histogram("request_seconds", "The time until an answer was complete.", "tenant", "path")
        self.routing_seconds = histogram("routing_seconds", "The time that the router took to decide.")
        self.open_requests = Gauge("kernel_host_open_requests", "Requests in progress.", registry=registry)
        self.database_up = Gauge("kernel_host_database_up", "1 while the database answers.", registry=registry)

    def text_for(self, tenant: Tenant) -> bytes:
        """The operator sees everything, and any other tenant only what is its own."""
        return generate_latest(self._registry if tenant.is_operator else _Own(self._registry, tenant.name))


@dataclass
class _Own:
    registry: CollectorRegistry
    tenant: str

    def collect(self) -> Iterator[Metric]:
        for metric in self.registry.collect():
            metric.samples = [sample for sample in metric.samples if sample.labels.get("tenant") == self.tenant]
            if metric.samples:
                yield metric
