import pytest

from weka_impute.errors import speaking_flags


@pytest.fixture(autouse=True)
def messages_as_on_the_command_line():
    """tests/test_errors.py has Python's spelling of them."""
    with speaking_flags():
        yield
