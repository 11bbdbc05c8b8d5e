from tests.world import BIN

RULE = '[[rule]]\nid = "use-uv"\ncommand = "pip install"\nverdict = "deny"\n'


def test_examples_that_hold(world):
    world.policy(RULE + 'matches = ["sudo python -m pip install a"]\nignores = ["pip list"]')
    done = world.run(BIN / "agentguard", "test", cwd=world.project / "src")
    assert (done.returncode, done.stdout) == (0, "rules: 1, examples: 2, failed: 0\n")


def test_an_example_that_fails_is_named(world):
    world.policy(RULE + 'ignores = ["pip install a"]')
    done = world.run(BIN / "agentguard", "test")
    assert done.returncode == 1
    assert "use-uv should not match: pip install a" in done.stdout


def test_a_broken_policy_fails(world):
    world.policy("profil = 1")
    done = world.run(BIN / "claude-hooks", "test")
    assert done.returncode == 1
    assert "Did you mean 'profile'" in done.stdout
