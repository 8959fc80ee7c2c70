import pytest

from tests.support.council import Council


@pytest.fixture
def council(advised):
    return Council(advised)
