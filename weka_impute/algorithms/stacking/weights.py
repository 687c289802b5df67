"""Blend weights, from the errors that the parts make on cells that they did not see."""

import numpy as np

from weka_impute.table import Floats

# How hard a column's weights are pulled to its group's, and those to equal shares, in squared errors of the
# best part. Parts agree closely, so a few hundred cells say little about their weights.
_COLUMN_PULL = 40.0
_GROUP_PULL = 4.0


def error_products(errors: Floats, weights: Floats, excess: Floats) -> Floats:
    """Sums of products of the parts' errors (parts, rows, outputs), where the best part errs by 1 per row.

    `excess` is the part of each one's mean squared error that new rows will not have.
    """
    products = np.einsum("aro,bro->ab", errors * weights[:, None], errors)  # BLAS varies with its threads
    products -= np.diag(np.minimum(excess * weights.sum(), products.diagonal() / 2))
    return products * (len(weights) / (products.diagonal().min() + 1e-9 * products.max() + 1e-200))


def group_weights(products: list[Floats], n_parts: int) -> Floats:
    """The weights that suit these columns together. Part 0, the mean, must earn any share."""
    equal = np.append(0, np.full(n_parts - 1, 1 / (n_parts - 1)))
    return (
        _best_shares(np.sum(products, axis=0), equal, _GROUP_PULL * len(products) ** 0.5)
        if products
        else equal
    )


def column_weights(products: Floats, group: Floats) -> Floats:
    return _best_shares(products, group, _COLUMN_PULL)


def _best_shares(products: Floats, centre: Floats, pull: float) -> Floats:
    """The w that minimises w' products w + pull |w - centre|^2, less the parts that would go negative."""
    size = len(centre)
    system = np.ones((size + 1, size + 1))
    system[:size, :size], system[size, size] = products + (pull + 1e-12 * products) * np.eye(size), 0
    wanted = np.append(pull * centre, 1)
    while (shares := np.linalg.solve(system, wanted)[:size]).min() < 0:
        dropped = shares.argmin()
        system[dropped], system[:, dropped], wanted[dropped] = 0, 0, 0
        system[dropped, dropped] = 1
    return shares
