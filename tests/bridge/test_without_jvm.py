"""What we reproduce of Java and WEKA in Python, checked against the real thing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weka_impute import ImputeError
from weka_impute.bridge.allow_list import ALLOWED, check_allowed
from weka_impute.bridge.jvm import java_class
from weka_impute.bridge.option_strings import split_options
from weka_impute.common.java_compat import JavaRandom, hash_order, number_hash, string_hash

QUICK = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@QUICK
@given(st.lists(st.text("ab-1 \t\n\"'\\%é", min_size=1), max_size=4))
def test_option_strings_are_split_as_weka_splits_them(words):
    utils = java_class("weka.core.Utils")
    line = " ".join(f'"{utils.backQuoteChars(word)}"' for word in words)
    assert split_options(line) == list(utils.splitOptions(line))


def test_an_open_quote_is_an_error():
    with pytest.raises(ImputeError, match="never closed"):
        split_options('-B "trees.M5P -M 4')


@pytest.mark.parametrize("seed", [0, -42, 2**40])
def test_random_streams_equal_javas(seed):
    ours, theirs = JavaRandom(seed), java_class("java.util.Random")(seed)
    assert ours.next_int() == theirs.nextInt()
    for count in (0, 3, 200):
        assert ours.next_doubles(count).tolist() == [theirs.nextDouble() for _ in range(count)]


@pytest.mark.parametrize("count", [3, 12, 13, 60])
def test_hash_order_equals_a_hash_maps(count):
    numbers = np.random.default_rng(count).permutation(count).astype(float).tolist()
    for keys, hashed in ((numbers, number_hash), ([f"é{n}😀" for n in numbers], string_hash)):
        hash_map = java_class("java.util.HashMap")()
        for key in keys:
            hash_map.put(key, None)
        assert [keys[n] for n in hash_order([hashed(key) for key in keys])] == list(hash_map.keySet())


@pytest.mark.parametrize("name", [name for name in ALLOWED if not name.endswith("RotationForest")])
def test_each_listed_class_exists_and_passes_with_its_default_options(name):
    check_allowed(f"{name} {java_class('weka.core.Utils').joinOptions(java_class(name)().getOptions())}")


@pytest.mark.parametrize(
    "spec",
    [
        "weka.classifiers.misc.SerializedClassifier -model x.model",
        "other.package.RandomForest",
        "weka.classifiers.meta.Bagging -W weka.classifiers.misc.SerializedClassifier",
        "meta.Bagging -W trees.J48 -- -W InputMappedClassifier",
        'meta.Stacking -B "meta.Stacking -B \\"misc.SerializedClassifier\\""',
        "trees.J48 -C stored.model",
        "",
    ],
)
def test_anything_off_the_list_is_refused_at_any_depth(spec):
    with pytest.raises(ImputeError, match="trusted=True"):
        check_allowed(spec)


@pytest.mark.parametrize("spec", ["meta.Vote -P 1", 'meta.Bagging -W meta.Vote -- -P "-x"'])
def test_vote_is_not_listed_since_it_deserialises_files(spec):
    with pytest.raises(ImputeError, match="trusted=True"):
        check_allowed(spec)
