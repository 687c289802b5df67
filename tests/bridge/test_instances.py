import numpy as np
import pytest

from tests.support import column_of
from weka_impute import MeanModeImputer, ValuesInjector
from weka_impute.bridge.instances import instances_to_table
from weka_impute.bridge.jvm import java_class

ARFF = """@relation mixed
@attribute x integer
@attribute note string
@attribute day date yyyy-MM-dd
@attribute bag relational
@attribute inner numeric
@end bag
@attribute colour {red,'São Paulo',N/A}
@data
1,first,2020-01-01,'1\\n2',red,{2}
{0 4,1 second,2 2020-01-07,3 '3',4 N/A}
?,?,?,'4',?
"""


@pytest.fixture
def data():
    instances = java_class("weka.core.Instances")(java_class("java.io.StringReader")(ARFF))
    from weka.core.dataset import Instances

    return Instances(instances)


def test_instances_become_a_table_with_their_weights_and_types(data):
    table = instances_to_table(data)
    assert [a.kind for a in table.attributes] == ["numeric", "string", "date", "relational", "nominal"]
    assert table.weights.tolist() == [2, 1, 1]
    assert column_of(table, "note") == ["first", "second", None]


def test_only_the_gaps_of_instances_change_and_the_input_is_untouched(data):
    before = str(data)
    filled = MeanModeImputer().fit_transform(data)
    assert str(filled) == before.replace("?,?,?,4,?", "2,?,2020-01-03,4,red")
    assert str(data) == before


def test_labels_can_be_removed_from_instances(data):
    holed = instances_to_table(ValuesInjector(values="N/A", update_header=True).fit_transform(data))
    assert holed.attributes[-1].labels == ("red", "São Paulo")
    np.testing.assert_array_equal(holed.cells[:, -1], [0, np.nan, np.nan])
