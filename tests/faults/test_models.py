"""Model files that were edited by hand, so that their checksums are right."""

import json
import re

import numpy as np
import pytest

from tests.contract.cases import cases
from tests.contract.tables import mixed_table
from weka_impute import ImputeError, from_bytes, load
from weka_impute.saving import container

TABLE = mixed_table(rows=20)


def with_encoding(field, array, method="mlp", count=0):
    document, arrays = container.unpack(cases()[method]().fit(TABLE).to_bytes())
    edit = re.sub(
        f'"{field}": {{"array": [0-9]+',
        f'"{field}": {{"array": {len(arrays)}',
        json.dumps(document),
        count=count,
    )
    return container.pack(json.loads(edit), list(map(container.to_npy, [*arrays, array])))


def test_parts_that_do_not_fit_together_are_blamed_on_the_file(tmp_path):
    (tmp_path / "m.model").write_bytes(with_encoding("shift", np.zeros(2)))
    imputer = load("m.model")
    with pytest.raises(ImputeError, match=r"cannot use m\.model: its parts do not fit together"):
        imputer.transform(TABLE)


def test_a_count_of_labels_cannot_claim_all_memory():
    with pytest.raises(ImputeError, match="more labels than it can hold"):
        from_bytes(with_encoding("label_counts", np.full(6, 2**31)))


def test_confidence_blames_the_file_too():
    imputer = from_bytes(with_encoding("cells", np.tile(-np.arange(20.0)[:, None], 6), "auto", count=1))
    with pytest.raises(ImputeError, match="its parts do not fit together"):
        imputer.confidence(TABLE)
