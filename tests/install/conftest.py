import pytest

from tests.world import BIN


@pytest.fixture
def cli(world):
    """Runs `agentguard` in the world and checks its exit status."""

    def run(*arguments, status=0, **options):
        done = world.run(BIN / "agentguard", *arguments, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    return run
