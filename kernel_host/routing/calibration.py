"""The fitted constants, the same for every catalogue. `scripts/fit_calibration.py` prints them."""

# A tool's score, from its centroid, its nearest example, the mean of its three nearest, and the words that it shares.
CENTROID = 0.5
NEAREST = 0.2
NEAREST_THREE = 0.3
WORDS = 0.35

# The log-odds that the first candidate is right, from its score and its margin.
SCORE = 5.0
MARGIN = 20.0
BIAS = -4.0
