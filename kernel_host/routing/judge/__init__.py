"""Whether a reading may run: the named stops, the evidence, the fitted constants and the cuts."""
