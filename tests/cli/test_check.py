from tests.checks.agent import BROKEN_CART, SHOP
from tests.world import BIN


def check(world, *names, **options):
    return world.run(BIN / "agentguard", "check", *names, **options)


def test_green_shows_each_check(empty_world):
    empty_world.commit(SHOP)
    done = check(empty_world)
    assert done.returncode == 0
    assert "ruff ... passed" in done.stdout
    assert "pytest ... passed" in done.stdout


def test_named_files_get_every_finding_old_or_new(empty_world):
    empty_world.commit(SHOP | {"src/shop/cart.py": BROKEN_CART, "other.py": "nope\n"})
    done = check(empty_world, "shop", cwd=empty_world.project / "src")
    assert done.returncode == 1
    assert "tests/test_cart.py:5: test_total: assert 2 == 5" in done.stdout
    assert "other.py" not in done.stdout


def test_unverified_is_not_success(empty_world):
    empty_world.policy("[stop]\nrun = 'no-such-runner'\n")
    done = check(empty_world)
    assert done.returncode == 3
    assert "Unverified: no-such-runner" in done.stdout


def test_a_file_outside_the_project_is_refused(empty_world):
    done = check(empty_world, "../.bashrc")
    assert done.returncode == 1
    assert "outside the project" in done.stderr
