import numpy as np
import pandas as pd

from tests.auto.frames import auto, hide, rmse
from tests.support import ROOT
from tests.test_examples import examples
from weka_impute.algorithms.stacking import member, members


def test_the_member_of_the_manual_joins_the_stack_as_one_file(tmp_path, monkeypatch, request):
    source = next(
        block for block in examples(ROOT / "docs" / "architecture.md", "python") if "def learn" in block
    )
    (tmp_path / "corrected.py").write_text(source, encoding="utf-8")
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    truth = pd.DataFrame({"x": x, "y": np.tanh(2 * x) + random.normal(0, 0.2, 400)})
    holed, hidden = hide(truth, ["y"])
    before = auto().fit_transform(holed)

    monkeypatch.setattr(members, "__path__", [*members.__path__, str(tmp_path)])
    member.members.cache_clear()
    request.addfinalizer(member.members.cache_clear)
    imputer = auto().fit(holed)
    after = imputer.transform(holed)
    assert not after.equals(before)
    assert rmse(after.y[hidden], truth.y[hidden]) < 0.23
    assert imputer.transform(holed[hidden][:1]).equals(after[hidden][:1])
