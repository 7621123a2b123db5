"""Places a graph's boxes. They never overlap, and the same graph always gets the same picture.

Stress majorisation gives the overall shape. Then each box tries places nearby, so that fewer lines cross each other
or pass under a box, and each line has room for its label.
"""

import numpy as np
from numpy.typing import NDArray

from kernel_host.packs.graph.geometry import Points, boxes_overlap, segment_hits_box, segments_cross

Links = NDArray[np.intp]

LINK_LENGTH = 165.0
GAP = np.array([24.0, 26.0])
CLEARANCE = 9.0
STRESS_ROUNDS = 150
TRIALS = 32
SWEEPS = 24
MAX_WORK = 1_200_000
"""Sweeps × links × (links + boxes). A larger graph gets fewer sweeps, so that any is drawn within seconds."""
CROSSING_COST, HIDDEN_LINE_COST, CRAMPED_COST = 0.5, 3.0, 0.04


def place(halves: Points, links: Links, label_halves: Points) -> Points:
    """The centres of boxes with these half sizes. `links` are pairs of distinct boxes, each with a label."""
    random = np.random.default_rng(0)
    hops = _hops(len(halves), links)
    centres = _separate(_shape(hops, random) * LINK_LENGTH, halves)
    sweeps = min(SWEEPS, MAX_WORK // (len(links) * (len(links) + len(halves)))) if len(links) else 0
    for reach in np.geomspace(LINK_LENGTH, LINK_LENGTH / 6, sweeps):
        for box in random.permutation(len(halves)).tolist():
            trials = centres[box] + np.vstack([[0, 0], random.normal(0, reach, (TRIALS, 2))])
            trials = trials[_is_free(trials, halves[box], np.delete(centres, box, 0), np.delete(halves, box, 0))]
            cost = _stress(box, trials, centres, hops) + _clutter(box, trials, centres, halves, links, label_halves)
            centres[box] = trials[np.argmin(cost)]
    return centres


def _hops(count: int, links: Links) -> Points:
    """How far apart each two boxes are, in links. Unconnected parts count as a little apart, to keep them in view."""
    hops = np.full((count, count), np.inf)
    # A link between two busy boxes counts for more, which opens up the crowded middle.
    busy = np.bincount(links.ravel(), minlength=count)[links].min(1)
    hops[links[:, 0], links[:, 1]] = hops[links[:, 1], links[:, 0]] = np.minimum(0.85 * busy**0.4, 2.5)
    np.fill_diagonal(hops, 0)
    for via in range(count):
        np.minimum(hops, hops[:, [via]] + hops[[via]], out=hops)
    hops[np.isinf(hops)] = max(1.0, count**0.5 / 1.6)
    return hops


def _shape(hops: Points, random: np.random.Generator) -> Points:
    """Points whose distances are close to `hops`, with their long side level. Classical scaling gives the start."""
    count = len(hops)
    if count < 3:
        return np.array([[1.5 * at, 0.0] for at in range(count)])
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-centring @ hops**2 @ centring / 2)
    points = vectors[:, -2:] * np.sqrt(np.abs(values[-2:])) + random.normal(0, 0.05, (count, 2))
    weights = (1 - np.eye(count)) / np.maximum(hops, 1) ** 2
    inverse = np.linalg.pinv(np.diag(weights.sum(1)) - weights, hermitian=True, rcond=1e-10)
    for _ in range(STRESS_ROUNDS):
        pull = weights * hops / np.maximum(np.linalg.norm(points[:, None] - points, axis=2), 1e-9)
        points = inverse @ (pull.sum(1)[:, None] * points - pull @ points)
    return np.asarray(points @ np.linalg.svd(points, full_matrices=False)[2].T)


def _separate(centres: Points, halves: Points) -> Points:
    """From the middle outwards, move each box to the first free place on a spiral around it."""
    order = np.argsort(np.linalg.norm(centres, axis=1))
    for done, box in enumerate(order):
        turns = np.arange(256.0)
        while True:
            trials = centres[box] + 10 * np.sqrt(turns)[:, None] * np.c_[np.cos(2.4 * turns), np.sin(2.4 * turns)]
            if (free := _is_free(trials, halves[box], centres[order[:done]], halves[order[:done]])).any():
                centres[box] = trials[np.argmax(free)]
                break
            turns += len(turns)
    return centres


def _is_free(trials: Points, half: Points, others: Points, other_halves: Points) -> NDArray[np.bool_]:
    # The sum of the halves comes first, so that the answer is the same whichever of two boxes asks.
    return np.asarray(~boxes_overlap(trials[:, None], half + other_halves, others, GAP).any(1))


def _stress(box: int, trials: Points, centres: Points, hops: Points) -> Points:
    others = hops[box] > 0
    distances = np.linalg.norm(trials[:, None] - centres[others], axis=2) / LINK_LENGTH
    return np.asarray(((distances / hops[box, others] - 1) ** 2).sum(1))


def _clutter(box: int, trials: Points, centres: Points, halves: Points, links: Links, label_halves: Points) -> Points:
    own = (links == box).any(1)
    neighbours = links[own].sum(1) - box
    starts, ends = centres[links[~own, 0]], centres[links[~own, 1]]
    here, there = trials[:, None, None], centres[neighbours][:, None]
    bystanders = np.arange(len(centres)) != neighbours[:, None]
    bystanders[:, box] = False
    hidden = (segment_hits_box(here, there, centres, halves + CLEARANCE) & bystanders).sum((1, 2))
    hidden += segment_hits_box(starts, ends, trials[:, None], halves[box] + CLEARANCE).sum(1)
    crossings = segments_cross(here, there, starts, ends).sum((1, 2))
    needed = halves[box] + halves[neighbours] + 2 * label_halves[own] + 4 * CLEARANCE
    cramped = (needed - np.abs(trials[:, None] - centres[neighbours])).min(2).clip(0).sum(1)
    return np.asarray(HIDDEN_LINE_COST * hidden + CROSSING_COST * crossings + CRAMPED_COST * cramped)
