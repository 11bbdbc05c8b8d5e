"""Which output the real client lets a hook change, and what reaches the model all the same."""

import json

import pytest

from tests.e2e.test_checks import FLAGS, bash, write
from tests.state.driver import SECRET
from tests.world import BIN

SETTINGS = f"name = shop\nkey = {SECRET}\n"


@pytest.fixture
def shop(empty_world):
    empty_world.commit({".gitignore": ".env\n", ".env": f"API_TOKEN={SECRET}\n"})
    empty_world.write({"settings.txt": SETTINGS, "tool": "#!/bin/sh\ncat settings.txt\nexit $1\n"})
    return empty_world


def read(world):
    return {"name": "Read", "input": {"file_path": str(world.project / "settings.txt")}}


def results(result):
    return [json.dumps(block) for block in result.feedback if block["type"] == "tool_result"]


def test_a_successful_calls_output_is_hidden(client, shop, filesystem_server):
    shop.write({".mcp.json": json.dumps({"mcpServers": {"filesystem": filesystem_server}})})
    steps = [
        bash("./tool 0"),
        bash("./tool 0 >&2"),
        bash("./tool 0; seq 50000"),
        read(shop),
        {"name": "Grep", "input": {"pattern": "key =", "output_mode": "content"}},
        {"name": "mcp__filesystem__read_text_file", "input": {"path": "settings.txt"}},
    ]
    flags = [*FLAGS, "--allowedTools", "Grep", "--mcp-config", ".mcp.json"]
    result = client.run(shop, steps, flags)
    assert ["key = (hidden)" in text for text in results(result)] == [True] * len(steps)
    assert SECRET not in result.told_model


def test_mcp_output_is_capped(client, shop, filesystem_server):
    shop.write({".mcp.json": json.dumps({"mcpServers": {"filesystem": filesystem_server}})})
    shop.write({"long.txt": "x" * 5000})
    shop.policy("[output]\nmcp_max_bytes = 100\n")
    steps = [{"name": "mcp__filesystem__read_text_file", "input": {"path": "long.txt"}}]
    [text] = results(client.run(shop, steps, [*FLAGS, "--mcp-config", ".mcp.json"]))
    assert "agentguard cut" in text
    assert "x" * 101 not in text


def test_hidden_is_not_written_back(client, shop):
    steps = [read(shop), write(shop, "settings.txt", "name = store\nkey = (hidden)\n")]
    client.run(shop, steps, FLAGS)
    assert (shop.project / "settings.txt").read_text() == SETTINGS


def test_a_failed_calls_output_cannot_be_changed_so_the_user_is_told(client, shop):
    change = {"hookEventName": "PostToolUseFailure", "updatedToolOutput": "replaced"}
    hook = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': change})}'"}
    hooks = {"PostToolUseFailure": [{"hooks": [hook]}]}
    shop.write({".claude/settings.json": json.dumps({"hooks": hooks})})
    result = client.run(shop, [bash("./tool 1")], FLAGS)
    assert SECRET in results(result)[0]
    assert "showed a secret to the model: API_TOKEN in .env" in result.told_user


def test_a_monitors_events_pass_no_hook(client, shop):
    watch = {"command": "./tool 0", "description": "Watch", "timeout_ms": 3000}
    result = client.run(shop, [{"name": "Monitor", "input": watch}, bash("sleep 1")], FLAGS)
    assert not any(SECRET in text for text in results(result))
    assert SECRET in result.told_model


def test_the_notice_of_a_changed_file_passes_no_hook(client, shop):
    edit = read(shop)["input"] | {"old_string": "shop", "new_string": "store"}
    steps = [read(shop), {"name": "Edit", "input": edit}, bash("echo more >> settings.txt")]
    result = client.run(shop, steps, FLAGS)
    assert not any(SECRET in text for text in results(result))
    assert SECRET in result.told_model


def test_a_loss_is_told_to_both_and_undone(client, shop):
    shop.write({"../bin/some-tool": "#!/bin/sh\nrm settings.txt\n"})
    path = {"PATH": f"{shop.home}/bin:{shop.env['PATH']}"}
    result = client.run(shop, [bash("some-tool")], FLAGS, env=path)
    for told in result.told_model, result.told_user:
        assert "Lost: settings.txt. To put it back: `agentguard undo " in told
    assert shop.run(BIN / "agentguard", "undo", "--yes").returncode == 0
    assert (shop.project / "settings.txt").read_text() == SETTINGS
