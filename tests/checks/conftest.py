import pytest

from tests.checks.agent import Agent


@pytest.fixture
def agent(empty_world):
    return Agent(empty_world)
