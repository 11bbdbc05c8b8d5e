import pytest

from tests.generated import FILES, ROOT, contexts
from tests.world import BIN


@pytest.mark.parametrize("name", FILES)
def test_the_file_is_current(name):
    assert (ROOT / name).read_text() == FILES[name](), "Run: python -m tests.generated"


@pytest.mark.parametrize("program", ["agentguard", "claude-hooks"])
def test_the_example_settings_are_what_init_prints(shared_world, program):
    printed = shared_world.run(BIN / program, "init", "--print").stdout
    assert printed == (ROOT / "settings.example.json").read_text()
    assert shared_world.git("status", "--porcelain", ".claude") == ""


def test_every_command_has_examples():
    assert [c.command_path for c in contexts() if "Examples:" not in c.get_help()] == []


def test_the_shell_completes_commands_and_choices(shared_world):
    def completions(line):
        env = {"_AGENTGUARD_COMPLETE": "bash_complete", "COMP_WORDS": line}
        env["COMP_CWORD"] = str(line.count(" "))
        return shared_world.run(BIN / "agentguard", env=env).stdout.split()

    assert completions("agentguard doc") == ["plain,doctor"]
    assert completions("agentguard mcp add g") == ["plain,github", "plain,getman"]
