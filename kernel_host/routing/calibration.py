"""The fitted constants, the same for every catalogue. `scripts/fit_calibration.py` prints them."""

# A tool's score, from its centroid, its nearest example, and the words that it shares.
CENTROID = 0.45
NEAREST = 0.55
WORDS = 0.42

# The log-odds that the first candidate is right, from its score and the square root of its margin.
SCORE = 3.71
MARGIN = 7.74
BIAS = -3.84
