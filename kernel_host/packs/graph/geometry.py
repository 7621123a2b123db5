"""Tests on many boxes and segments at once. A point is the last axis, and the other axes broadcast."""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Flags = NDArray[np.bool_]


def boxes_overlap(centre: Points, half: Points, other: Points, other_half: Points) -> Flags:
    near = np.abs(centre - other) < half + other_half
    return near[..., 0] & near[..., 1]


def segment_hits_box(start: Points, end: Points, centre: Points, half: Points) -> Flags:
    middle, reach = (start + end) / 2, (end - start) / 2
    width_across = half[..., 0] * np.abs(reach[..., 1]) + half[..., 1] * np.abs(reach[..., 0])
    return boxes_overlap(middle, np.abs(reach), centre, half) & (np.abs(_cross(reach, centre - middle)) < width_across)


def segments_cross(a: Points, b: Points, c: Points, d: Points) -> Flags:
    """Segments that only share an end do not cross."""
    return (_cross(b - a, c - a) * _cross(b - a, d - a) < 0) & (_cross(d - c, a - c) * _cross(d - c, b - c) < 0)


def border(centre: Points, half: Points, towards: Points) -> Points:
    """Where the line from a box's centre towards a point leaves the box."""
    direction = towards - centre
    return np.asarray(centre + direction / np.max(np.abs(direction) / half, axis=-1, keepdims=True))


def _cross(a: Points, b: Points) -> Points:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
