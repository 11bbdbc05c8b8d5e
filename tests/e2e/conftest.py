"""The real client and the real MCP filesystem server, from their npm packages."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.e2e import rig
from tests.world import BIN

NODE_MODULES = Path(
    os.environ.get("AGENTGUARD_TEST_NODE_MODULES")
    or Path(__file__).parents[1] / "node/node_modules"
).resolve()


@dataclass
class Client:
    program: Path

    def run(self, world, steps, flags=(), cwd=None, env=None, init=True, **options):
        """Run `agentguard init --yes` if the test has not, then one conversation in the world."""
        if init and not (world.project / ".claude/hooks/agentguard.sh").exists():
            done = world.run(BIN / "agentguard", "init", "--yes")
            assert done.returncode == 0, done.stdout + done.stderr
        env = world.env | {"ENABLE_TOOL_SEARCH": "false"} | (env or {})
        del env["CLAUDE_PROJECT_DIR"]
        where = cwd or world.project
        return rig.run(self.program, world.home.parent, where, env, steps, flags, **options)


@pytest.fixture(scope="session")
def client():
    programs = sorted(NODE_MODULES.glob("@anthropic-ai/claude-code-linux-*/claude"))
    if not programs:
        pytest.skip(f"needs the npm package @anthropic-ai/claude-code in {NODE_MODULES}")
    if not shutil.which("bwrap") or subprocess.call([*rig.SANDBOX, "true"]):
        pytest.skip("needs bubblewrap, and user namespaces for it")
    return Client(programs[0])


@pytest.fixture(scope="session")
def filesystem_server():
    """The server's entry for `.mcp.json`."""
    script = NODE_MODULES / "@modelcontextprotocol/server-filesystem/dist/index.js"
    if not (script.exists() and shutil.which("node")):
        pytest.skip(f"needs Node and @modelcontextprotocol/server-filesystem in {NODE_MODULES}")
    return {"command": "node", "args": [str(script), "."]}
