"""What each command does. Each takes a `Session`, and returns the exit code or raises a `KernelHostError`."""
