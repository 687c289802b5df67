"""How compact and how far apart a table's classes are."""

import numpy as np

from weka_impute.table import Floats, Table


def cluster_indices(table: Table) -> dict[str, float]:
    """Dunn's index (higher is better) and Davies and Bouldin's (lower is better), with the class last.

    Labels are 0/1 columns. Both take the distance of two classes between their centroids: between their
    nearest rows it would be 0, as rows that lost all their cells get the same fills. The size of a class is
    its diameter for Dunn, and its mean distance from the centroid for Davies and Bouldin.
    """
    from scipy.spatial.distance import pdist
    from sklearn.metrics import davies_bouldin_score

    points, classes = one_hot(table), table.cells[:, -1]
    groups = [points[classes == label] for label in np.unique(classes)]
    nearest = pdist([group.mean(axis=0) for group in groups]).min()
    widest = max(pdist(group).max() for group in groups)
    return {"dunn": float(nearest / widest), "davies_bouldin": float(davies_bouldin_score(points, classes))}


def one_hot(table: Table) -> Floats:
    """All columns but the last, with a 0/1 column for each label."""
    columns = zip(table.cells.T[:-1], table.label_counts, strict=False)
    return np.column_stack(
        [cells[:, None] == range(count) if count else cells for cells, count in columns]
    ).astype(float)
