"""Extremely randomised trees on binned rows."""

from dataclasses import InitVar, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.common.parallel import thread_map
from weka_impute.learners.forest_bins import BLOCK, Codes
from weka_impute.learners.rowwise import row_sums
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints

Indices = NDArray[np.uint32]

_BATCH_ROWS = 2**18  # rows times trees in one call of the kernel, which bounds its scratch memory
_VOTE_ROWS = 8192
_ARRAYS = ("roots", "children", "tests", "leaf_starts", "leaf_labels", "leaf_values")


@dataclass(frozen=True)
class Growth:
    """How trees are grown."""

    n_trees: int = 100
    min_split: int = 2  # a node with fewer rows is a leaf
    min_leaf: float = 0.0  # a split with a lighter side is a last resort; the mean row weighs 1
    row_share: float = 1.0  # each tree sees this share of the rows, drawn without replacement
    n_blocks: int = 4  # the most blocks of 32 lanes that a node tries


@dataclass(frozen=True)
class Votes:
    """What trees said about rows that they did not see."""

    means: Floats  # rows by labels, or one column of numbers; NaN where every tree saw the row
    counts: Ints  # the number of trees
    scatter: Floats  # the variance of one tree's vote, summed over labels


@dataclass(frozen=True, eq=False)
class Trees(Stored):
    """Trees as flat arrays; `forest_kernels` describes the nodes.

    A leaf holds the entries `leaf_starts[node]:leaf_starts[node + 1]` of `leaf_labels` and `leaf_values`.
    """

    width: int
    n_outputs: int  # the number of labels, or 1 for a numeric target
    roots: Indices
    children: Indices
    tests: Indices
    leaf_starts: Indices
    leaf_labels: Indices
    leaf_values: NDArray[np.float32]
    is_fresh: InitVar[bool] = False  # just grown, and so in no need of the checks on a file

    def __post_init__(self, is_fresh: bool) -> None:
        if is_fresh:
            return
        for name in _ARRAYS:
            dtype = np.float32 if name == "leaf_values" else np.uint32
            object.__setattr__(
                self, name, np.require(getattr(self, name), dtype, ["C", "A", "W"]).reshape(-1)
            )
        if not self._is_sound():
            raise ValueError("the trees' arrays do not fit together")

    def _is_sound(self) -> bool:
        """Every walk stays inside the arrays and ends."""
        n_nodes = len(self.children)
        if not (len(self.roots) and len(self.tests) == n_nodes == len(self.leaf_starts) - 1):
            return False
        nodes = np.arange(n_nodes, dtype=np.uint32)
        leaf = (self.children == nodes) & (self.tests == 255)
        return bool(
            self.roots.max() < n_nodes
            and (leaf | ((nodes < self.children) & (self.children < n_nodes - 1))).all()
            and self.tests.max() >> 8 < self.width
            and self.leaf_starts.max() <= len(self.leaf_labels) == len(self.leaf_values)
            and self.leaf_labels.max(initial=0) < self.n_outputs
        )

    def predict(self, codes: Codes, jobs: int = 1) -> Floats:
        """The mean vote for each row: a share per label, or one column of numbers."""
        from weka_impute.learners import forest_kernels

        codes = _checked(codes, self.width)
        sums = np.zeros((len(codes), self.n_outputs + 1))
        arrays = (self.children, self.tests, self.leaf_starts, self.leaf_labels, self.leaf_values)

        def vote(start: int) -> None:
            rows = np.arange(start, min(start + _VOTE_ROWS, len(codes)), dtype=np.uint32)
            forest_kernels.vote(arrays, self.roots, codes, rows, np.empty_like(rows), sums)

        thread_map(vote, range(0, len(codes), _VOTE_ROWS), jobs)
        return sums[:, :-1] / len(self.roots)


def grow_trees(
    codes: Codes,
    target: Floats,
    n_labels: int,
    chances: NDArray[np.float32],
    growth: Growth,
    *,
    seed: int,
    weights: Floats | None = None,
    units: Ints | None = None,
    queries: Codes | None = None,
    n_voted: int = 0,
    jobs: int = 1,
) -> tuple[Trees, Votes]:
    """Grow trees on the rows whose target is not NaN, and collect out-of-bag votes on the first `n_voted`.

    `target` holds label indices, or numbers of moderate size if `n_labels` is 0. A node tries one random cut
    in each lane with the probability in `chances`. With `queries`, only the branches that these rows reach
    are grown: the trees then predict them just as full trees would, but are good for no other row. A tree
    sees all rows of one of the `units`, or none.
    """
    from weka_impute.learners import forest_kernels

    width, n_outputs = len(chances), max(n_labels, 1)
    sample, order = _sample(_checked(codes, width), target, n_labels, weights)
    asked = _checked(codes[:0] if queries is None else queries, width)
    rules = (
        np.array(chances, np.float32),
        forest_kernels.UNIFORM,
        np.uint64(growth.min_split),
        np.float32(growth.min_leaf),
        growth.n_blocks,
    )
    n_rows, per_batch = len(order), max(1, _BATCH_ROWS // len(order))

    def grow_batch(first: int) -> tuple[Any, ...]:
        roots = np.empty(min(per_batch, growth.n_trees - first), np.uint32)
        room = n_rows * len(roots)
        children, tests, starts = np.empty((3, 2 * room + 1), np.uint32)
        labels, values = np.empty(room, np.uint32), np.empty(room, np.float32)
        starts[0] = 0
        work = (
            np.empty((2, n_rows), np.uint32),
            np.empty((2, len(asked)), np.uint32),
            np.empty((2 * n_rows, 5), np.uint64),
            np.empty(2 * n_rows, np.uint64),
        )
        sums, counts = np.zeros((n_voted, n_outputs + 1)), np.zeros(n_voted, np.int64)
        out = (roots, np.empty_like(order), np.empty_like(order), sums, counts)
        bagging = (
            np.uint64(seed),
            first,
            float(growth.row_share),
            np.zeros(0, np.int64) if units is None else units,
        )
        arrays = (children, tests, starts, labels, values)
        end = forest_kernels.grow(sample, order, rules, bagging, asked, work, arrays, out)
        entries = slice(starts[end])
        return (
            roots,
            children[:end],
            tests[:end],
            starts[1 : end + 1],
            labels[entries],
            values[entries],
            sums,
            counts,
        )

    *parts, sums, counts = zip(
        *thread_map(grow_batch, range(0, growth.n_trees, per_batch), jobs), strict=True
    )
    return _join(width, n_outputs, *parts), _votes(sum(sums[1:], sums[0]), sum(counts[1:], counts[0]))


def _checked(codes: Codes, width: int) -> Codes:
    if codes.ndim != 2 or codes.shape[1] != width or width % BLOCK or not width:
        raise ValueError(f"codes of shape {codes.shape} do not fit {width} lanes in blocks of {BLOCK}")
    return codes if codes.flags.carray and codes.dtype == np.uint8 else np.array(codes, np.uint8, order="C")


def _sample(codes: Codes, target: Floats, n_labels: int, weights: Floats | None) -> tuple[Any, Indices]:
    """The kernel's view of the rows, and those to learn from in order of label."""
    order = (target == target).nonzero()[0]
    if len(target) != len(codes) or not len(order):
        raise ValueError("a forest needs one target for each row, and at least one that is known")
    scaled, labels = np.ones(len(target), np.float32), np.zeros(len(target), np.uint32)
    if weights is not None and len(weighty := order[weights[order] > 0]):
        order, own = weighty, weights[weighty]
        scaled[order] = np.maximum(own / (own.sum() / len(own)), 1e-6)
    if not n_labels:
        return (codes, labels, target.astype(np.float32), scaled), order.astype(np.uint32)
    known = target[order]
    if not 0 <= known.min() <= known.max() < n_labels:
        raise ValueError(f"a target is not one of the {n_labels} labels")
    labels[order] = known
    # NumPy sorts small whole numbers by counting.
    order = order[known.astype(np.min_scalar_type(n_labels)).argsort(kind="stable")]
    return (codes, labels, np.ones(len(target), np.float32), scaled), order.astype(np.uint32)


def _join(width: int, n_outputs: int, *parts: tuple[Any, ...]) -> Trees:
    roots, children, tests, ends, labels, values = parts
    n_nodes = n_entries = 0
    for batch in range(len(roots)):
        for positions, offset in ((roots, n_nodes), (children, n_nodes), (ends, n_entries)) if batch else ():
            np.add(positions[batch], offset, out=positions[batch])
        n_nodes, n_entries = n_nodes + len(tests[batch]), n_entries + len(values[batch])
    parts = (roots, children, tests, (np.zeros(1, np.uint32), *ends), labels, values)
    arrays: dict[str, Any] = dict(zip(_ARRAYS, map(np.concatenate, parts), strict=True))
    return Trees(width, n_outputs, **arrays, is_fresh=True)


def _votes(sums: Floats, counts: Ints) -> Votes:
    means = sums / np.maximum(counts, 1)[:, None]
    scatter = (means[:, -1] - row_sums(np.square(means[:, :-1]))[:, 0]) * counts / np.maximum(counts - 1, 1)
    means[counts == 0] = np.nan
    return Votes(means[:, :-1], counts, np.maximum(scatter, 0) * (counts > 1))
