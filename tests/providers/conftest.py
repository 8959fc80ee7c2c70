import pytest

from companion.providers.client import ModelClient
from tests.support.models import PROTOCOLS, ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture
async def client():
    opened = ModelClient()
    yield opened
    await opened.close()


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param
