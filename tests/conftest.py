import os

import pytest

from tests.world import World


def enter(world, monkeypatch):
    """Give this process the world's environment, and nothing of the developer's own."""
    env = world.env
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(world.project)
    return world


@pytest.fixture
def world(tmp_path, monkeypatch):
    return enter(World.shop(tmp_path), monkeypatch)


@pytest.fixture
def empty_world(tmp_path, monkeypatch):
    return enter(World.empty(tmp_path), monkeypatch)


@pytest.fixture(scope="session")
def _shared_world(tmp_path_factory):
    return World.shop(tmp_path_factory.mktemp("shared"))


@pytest.fixture
def shared_world(_shared_world, monkeypatch):
    """One world for all the tests that change nothing in it."""
    return enter(_shared_world, monkeypatch)
