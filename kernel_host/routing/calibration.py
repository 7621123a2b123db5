"""The fitted constants, the same for every catalogue. `scripts/fit_calibration.py` prints them."""

# A tool's score, from its centroid, its nearest example, and the words that it shares.
CENTROID = 0.60
NEAREST = 0.40
WORDS = 0.29

# The log-odds that the first candidate is right, from its score and the square root of its margin.
SCORE = 4.77
MARGIN = 6.42
BIAS = -4.09
