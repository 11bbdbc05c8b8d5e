import json

import pytest

from tests.state.driver import SECRET, TOKEN
from tests.world import FIXTURES


def reply(world, tool, output):
    call = {"tool_name": tool, "tool_input": {}, "tool_response": output}
    return json.loads(world.hook("validate-post", "PostToolUse", **call).stdout or "{}")


def shown(world, tool, output):
    return reply(world, tool, output)["hookSpecificOutput"]["updatedToolOutput"]


def with_text(value, text):
    """The value with the text added to each of its strings."""
    if isinstance(value, dict):
        return {key: with_text(inner, text) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_text(inner, text) for inner in value]
    return f"{value} {text}" if isinstance(value, str) else value


@pytest.mark.parametrize("tool", ["Bash", "Read", "Grep", "Edit", "mcp__filesystem__edit_file"])
def test_each_tools_shape_is_kept(world, tool):
    output = json.loads((FIXTURES / f"payloads/PostToolUse.{tool}.json").read_text())
    output = output["tool_response"]
    hidden = shown(world, tool, with_text(output, f"{SECRET} {TOKEN}"))
    assert hidden == with_text(output, "(hidden) (hidden)")


def test_clean_output_and_images_get_no_reply(world):
    assert reply(world, "Read", {"type": "text", "file": {"content": "true 8080"}}) == {}
    assert reply(world, "Read", {"type": "image", "file": {"base64": f"/{TOKEN}"}}) == {}


def test_the_user_hears_of_a_secret_in_a_failure(world):
    call = {"tool_name": "Read", "tool_input": {}, "error": f"bad token {SECRET}"}
    done = world.hook("validate-post", "PostToolUseFailure", **call)
    assert "API_TOKEN in .env" in json.loads(done.stdout)["systemMessage"]
    assert SECRET not in done.stdout + done.stderr


def test_the_cap_is_for_mcp_alone_and_cuts_after_hiding(world):
    assert "hookSpecificOutput" not in reply(world, "mcp__db__query", "x" * 100_000)
    world.policy("[output]\nmcp_max_bytes = 13\n")
    assert reply(world, "Grep", {"content": "x" * 100}) == {}
    cut = shown(world, "mcp__db__query", f"{SECRET}ééééé")
    assert cut == "(hidden)éé\n[agentguard cut 5 bytes; ask for less]"


def test_blocks_share_the_cap(world):
    world.policy("[output]\nmcp_max_bytes = 5\n")
    image = {"type": "image", "data": "x" * 50}
    blocks = [{"type": "text", "text": "abc"}, image, {"type": "text", "text": "defg"}]
    first, second, third = shown(world, "mcp__db__query", blocks)
    assert [first, second] == blocks[:2]
    assert third["text"].startswith("de\n[agentguard cut 2 bytes")
