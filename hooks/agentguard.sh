#!/bin/sh
# Finds agentguard on this machine and runs one of its hooks. `agentguard init` rewrites this file.
# It runs before every tool call, so it starts no program but Python.
self=${launcher:-$0} newline='
' # A checkout may end each line with CR. Up to the next blank line, comments absorb it.
[ ${#newline} = 1 ] || eval "$(tr -d '\r' <"$self")" #

install_from='PATH_OR_GIT_URL_OF_AGENTGUARD'

hook=$1
case $hook in
guard-pre) module=guard_pre ;;
validate-post) module=validate_post ;;
require-green-stop) module=require_green_stop ;;
*) echo "usage: agentguard.sh guard-pre|validate-post|require-green-stop" >&2 && exit 2 ;;
esac

# A guard that cannot run blocks the call. The other hooks tell the user and let the agent go on.
give_up() {
  if [ "$hook" = guard-pre ]; then
    printf 'agentguard %s, so tool calls are blocked%s. %s\n' "$1" "${3:+ ($3)}" "$2" >&2
    exit 2
  fi
  printf '{"systemMessage": "agentguard %s, so this work is unverified. %s"}\n' "$1" "$2"
  exit 0
}

# Sets $bin to the first folder that holds the hook. A relative one would be the agent's to fill.
look_in() {
  for bin; do
    case $bin in /*) [ -f "$bin/$hook" ] && return ;; esac
  done
  return 1
}

# Only a project's own copy of this file trusts that project's environment.
look_in_project() {
  case $self in /*) ;; *) self=$PWD/$self ;; esac
  root=${self%/.claude/hooks/agentguard.sh}
  main=${root%%/.claude/worktrees/*}
  [ "$root" != "$self" ] && ! [ "$root" -ef "$HOME" ] &&
    look_in "$root/.venv/bin" "$root/venv/bin" "$main/.venv/bin" "$main/venv/bin"
}

look_in_installers() {
  data=${XDG_DATA_HOME:-$HOME/.local/share}
  look_in "${UV_TOOL_DIR:-$data/uv/tools}/agentguard/bin" \
    "${PIPX_HOME:-$data/pipx}/venvs/agentguard/bin" "$HOME/.local/pipx/venvs/agentguard/bin" \
    "$HOME/Library/Application Support/pipx/venvs/agentguard/bin"
}

look_on_path() {
  rest=$PATH:${VIRTUAL_ENV:+$VIRTUAL_ENV/bin}:$HOME/.local/bin:
  until look_in "${rest%%:*}"; do
    rest=${rest#*:}
    [ "$rest" ] || return
  done
}

look_in "$AGENTGUARD_BIN" || look_in_project || look_in_installers || look_on_path ||
  give_up "is not installed" "A person must run: pipx install $install_from && agentguard init"

# Python is started directly: the console script is slower, and would import from PYTHONPATH.
code="from agentguard.hooks.$module import main; main()"
if [ -f "$bin/../pyvenv.cfg" ]; then
  # -S skips the .pth files, which are slow and can import the project. An editable install and
  # an environment that borrows the system's packages cannot do without them.
  set -- "$bin/python" -I -S -c "import os, sys
venv = sys.prefix = sys.exec_prefix = sys.executable.rsplit('/', 2)[0]
packages = f'{venv}/lib/python3.{sys.version_info[1]}{sys.abiflags}/site-packages'
is_here = os.path.exists(f'{packages}/agentguard/__init__.py')
if is_here and b'packages = true' not in open(f'{venv}/pyvenv.cfg', 'rb').read():
    sys.path.append(packages)
else:
    import site; site.main()
$code"
else
  read -r first_line <"$bin/$hook"
  python=${first_line#??}
  python=${python% -*}
  case ${python##*/} in
  python*) set -- "$python" -E -P -c "$code" ;;
  *) set -- env -u PYTHONPATH "$bin/$hook" ;;
  esac
fi

# The shell waits for Python, since a client without onFailure lets a call pass when its hook dies.
{ errors=$(exec "$@" 2>&1 >&3 3>&-); } 3>&1 2>/dev/null
status=$?
case $status in
0 | 2) [ -z "$errors" ] || printf '%s\n' "$errors" >&2 ;;
*) give_up "failed with status $status" "A person must run: agentguard doctor" "${errors##*"$newline"}" ;;
esac
exit "$status"
