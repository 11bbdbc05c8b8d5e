import json

from tests.world import BIN


def explain(world, *words):
    return world.run(BIN / "agentguard", "explain", *words)


def test_it_shows_commands_effects_rules_and_the_verdict(shared_world):
    text = explain(shared_world, "sudo rm -rf src").stdout
    for part in (
        "  $ rm -rf src",
        "delete: src (recursive)",
        "[delete.uncommitted-work]",
        "Verdict: deny",
    ):
        assert part in text


def test_json(shared_world):
    report = json.loads(explain(shared_world, "--json", "cat README.md").stdout)
    assert report["verdict"] == "allow"
    assert report["effects"] == [{"kind": "read", "target": "README.md", "tags": [], "command": 0}]


def test_another_tool(shared_world):
    assert (
        "Verdict: deny" in explain(shared_world, "--tool", "Read", '{"file_path": ".env"}').stdout
    )
    assert "is not JSON" in explain(shared_world, "--tool", "Read", ".env").stderr


def test_it_prints_no_secret_and_no_control_character(shared_world):
    text = explain(shared_world, "touch made-up-value-0123456789 $'\\e[2J'").stdout
    assert "made-up-value" not in text
    assert "\x1b" not in text
