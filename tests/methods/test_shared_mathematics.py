"""The encoder, the ridge and the centres that all methods share."""

import numpy as np
import pytest

from tests.support import table_of
from weka_impute.learners.centres import centres, median
from weka_impute.learners.encoding import Encoding

TABLE = table_of(x=[1, 2, None, 4, 900], c=["a", "b", "b", None, "c"], d=list("uuvuv"), y=[5, 3, 3, 1, 0])
ENCODINGS = {
    "min-max": Encoding.min_max(TABLE),
    "full rank": Encoding.standard(TABLE).full_rank(TABLE),
    "robust": Encoding.robust(TABLE).full_rank(TABLE, 12).centred(TABLE, numbers=False),
    "for regression": Encoding.for_regression(TABLE),
}


@pytest.mark.parametrize("encoding", ENCODINGS.values(), ids=ENCODINGS)
def test_decoding_undoes_encoding(encoding):
    matrix, known = encoding.encode(TABLE.cells), ~TABLE.gaps
    np.testing.assert_array_equal(np.isnan(matrix), TABLE.gaps[:, encoding.owners])
    np.testing.assert_allclose(encoding.decode(matrix)[known], TABLE.cells[known], atol=1e-12)
    np.testing.assert_allclose(encoding.expand(matrix), encoding.full.encode(TABLE.cells), atol=1e-12)


@pytest.mark.parametrize("encoding", ENCODINGS.values(), ids=ENCODINGS)
def test_chosen_columns_are_encoded_as_they_are_in_the_whole(encoding):
    whole = encoding.encode(TABLE.cells)
    expected = np.hstack([whole[:, encoding.owners == column] for column in (3, 1)])
    np.testing.assert_array_equal(encoding.select([3, 1]).encode(TABLE.cells[:, [3, 1]]), expected)


def test_a_wild_value_sets_no_robust_scale_and_is_clipped_while_labels_are_not():
    table = table_of(x=[*range(20), 1.7e308, -1.7e308], c=[f"{n:02}" for n in range(22)])
    scaled = Encoding.robust(table, limit=5).scaled(table.cells)
    assert scaled[-2:].tolist() == [[5, 20], [-5, 21]]
    assert np.ptp(scaled[:20, 0]) > 0.5


def test_affinities_find_related_columns_and_not_chance():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    table = table_of(x=x.tolist(), noise=noise.tolist(), sign=np.where(x > 0, "up", "down").tolist())
    encoding = Encoding.standard(table)
    affinities = encoding.affinities(table.cells)
    assert affinities[0, 2] > 0.5
    assert affinities[0, 1] == 0
    np.testing.assert_allclose(encoding.affinities(table.cells, [2, 0]), affinities[[2, 0]], atol=1e-6)


def test_centres_skip_gaps():
    assert centres(TABLE).tolist() == [226.75, 1, 0, 2.4]
    assert centres(TABLE, median).tolist() == [3, 1, 0, 3]
