"""Operating points (speeds, loads, days) and stray cycles, found from the normal cycles' log spectra alone."""

import numpy as np

MIN_NORMAL = 6  # cycles of one operating point
NEIGHBOURS = MIN_NORMAL - 1
MAX_POINTS = 24
COMPONENTS = 8  # principal components in which the points are sought; the rest is mostly noise
MAX_CROSSING = 0.03  # share of a point's nearest neighbours that may lie in another point
SPIKE_HEIGHT = 3  # times the highest sample in the rest of the cycle
SPIKE_WIDTH = 4  # samples each way over which resampling spreads a spike
ISOLATION = 2  # times its neighbours' own distance from theirs
OUTLYING = 6  # robust standard deviations


def has_spike(cycles: np.ndarray) -> np.ndarray:
    """Which cycles have one sample far above all the rest. Where that is common, it is how the machine runs."""
    spiked = np.zeros(len(cycles), dtype=bool)
    for start in range(0, len(cycles), 256):
        batch = cycles[start : start + 256]
        size = np.abs(batch - batch.mean(axis=1, keepdims=True))
        apart = np.abs(np.arange(size.shape[1]) - size.argmax(axis=1)[:, None]) > SPIKE_WIDTH
        spiked[start : start + 256] = size.max(axis=1) > SPIKE_HEIGHT * (size * apart).max(axis=1)
    return spiked & (spiked.sum() <= max(0.2 * len(cycles), 1))


def is_isolated(spectra: np.ndarray) -> np.ndarray:
    """Which cycles lie far from all the others, alone or in a group too small to be an operating point."""
    neighbours, distances = _nearest(spectra)
    reach = distances[:, -1]
    return reach > ISOLATION * np.maximum(reach[neighbours[:, -1]], np.median(reach))


def is_outlying(scores: np.ndarray) -> np.ndarray:
    """Which held-out scores are so high that they alone would set the threshold. A few scores cannot show that."""
    above = scores - np.median(scores)
    deviation = 1.4826 * np.median(np.abs(above))
    return (above > OUTLYING * deviation) & (len(scores) >= 3 * MIN_NORMAL)


def operating_points(spectra: np.ndarray) -> np.ndarray:
    """Each cycle's operating point, numbered from 0.

    Ward's clustering cuts the cycles into too many groups. Groups are then joined for as long as the nearest
    neighbours of one lie in another, so only a real gap parts two points, and a slow drift does not.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    centred = spectra - spectra.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:COMPONENTS]
    places = centred @ axes.T
    neighbours = _nearest(places)[0]
    group = fcluster(ward(places), min(len(places) // MIN_NORMAL, MAX_POINTS), "maxclust")
    while True:
        group = np.unique(group, return_inverse=True)[1]
        links = np.zeros((group.max() + 1,) * 2)
        np.add.at(links, (group[:, None], group[neighbours]), 1)
        crossing = links / links.sum(axis=1, keepdims=True)
        np.fill_diagonal(crossing, 0)
        if crossing.max() <= MAX_CROSSING:
            return group
        source, target = np.unravel_index(crossing.argmax(), crossing.shape)
        group[group == source] = target


def _nearest(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest other rows and their distances, the farthest last."""
    centred = (rows - rows.mean(axis=0)).astype(np.float32)
    squares = np.vecdot(centred, centred)
    squared = squares[:, None] + squares - 2 * centred @ centred.T
    np.fill_diagonal(squared, np.inf)
    neighbours = np.argpartition(squared, NEIGHBOURS - 1, axis=1)[:, :NEIGHBOURS]
    return neighbours, np.sqrt(np.maximum(np.take_along_axis(squared, neighbours, axis=1), 0))
