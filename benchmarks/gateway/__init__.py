"""`serve` as a process, between a client and a provider that answers at once. Everything runs on 127.0.0.1."""
