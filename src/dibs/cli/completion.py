"""``dibs completion``: a script for each shell, made from the table of commands."""

import re
import shlex
from dataclasses import dataclass

from dibs import cli, hosts
from dibs.cli.command import OK, Call, Command, Flag
from dibs.cli.parsing import AGENT
from dibs.errors import DibsError
from dibs.workspace import settings

_FILES = re.compile("PATH|PATTERN|GLOB|FILE")


@dataclass(frozen=True)
class _Position:
    """What may follow ``dibs`` and the words of ``name``."""

    name: str
    words: dict[str, str]  # commands and fixed operands, each with its description
    flags: tuple[Flag, ...]
    files: bool


def _positions(commands: list[Command]) -> list[_Position]:
    by_name = {command.name: command for command in commands}
    following: dict[str, dict[str, str]] = {"": {}}
    for command in commands:
        summary = command.summary.splitlines()[0].removesuffix(".")
        first, _, second = command.name.partition(" ")
        following.setdefault(command.name, {}).update(dict.fromkeys(_choices(command), ""))
        if second:
            following.setdefault(first, {})[second] = summary
        if not second or first not in by_name:
            following[""][first] = ", ".join(following[first]).capitalize() if second else summary
    following["help"] = dict(following[""])
    following[""]["help"] = "List the commands"
    positions = []
    for name, words in following.items():
        known = by_name.get(name)
        listed = (*(flag for flag in known.flags if flag.help), AGENT) if known else ()
        flags = (*listed, Flag("--help", "show the options and an example"))
        positions.append(_Position(name, words, flags, bool(known and _FILES.search(known.operands))))
    return positions


def _choices(command: Command) -> list[str]:
    """A usage line writes in lower case what is typed as it stands."""
    if "HOST" in command.operands:
        return [*hosts.NAMES, "pre-commit"]
    if "KEY" in command.operands:
        return [key for key in settings.KEYS if key not in settings.LOCAL_ONLY]
    return re.findall(r"[a-z][a-z-]*", command.operands)


def _values(position: _Position, *, files: bool) -> list[str]:
    """The flags that take a value which is, or is not, a file."""
    return [flag.name for flag in position.flags if flag.value and bool(_FILES.search(flag.value)) == files]


def _arm(position: _Position, words: list[str], flags: list[str]) -> str:
    """One arm of a ``case``, which bash and zsh spell alike."""
    texts, paths = (shlex.quote(" ".join(_values(position, files=files))) for files in (False, True))
    pattern = f"{shlex.quote(position.name + ' ')}*" if position.name else "' '"
    return (
        f"    {pattern})\n      depth={len(position.name.split())} files={int(position.files)}"
        f" takes_text={texts} takes_file={paths}\n"
        f"      operands=({shlex.join(words)})\n      flags=({shlex.join(flags)}) ;;"
    )


def _longest_first(positions: list[_Position]) -> list[_Position]:
    return sorted(positions, key=lambda position: -len(position.name.split()))


def _bash(positions: list[_Position]) -> str:
    arms = (_arm(each, list(each.words), [flag.name for flag in each.flags]) for each in positions)
    return _BASH.replace("@ARMS@", "\n".join(arms))


def _zsh(positions: list[_Position]) -> str:
    arms = (
        _arm(
            each,
            [f"{word}:{summary}" if summary else word for word, summary in each.words.items()],
            [f"{flag.name}:{flag.help}" for flag in each.flags],
        )
        for each in positions
    )
    return _ZSH.replace("@ARMS@", "\n".join(arms))


def _fish(positions: list[_Position]) -> str:
    def quoted(text: str) -> str:
        return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"

    lines = [_FISH.replace("@NAMES@", " ".join(quoted(each.name) for each in positions if each.name))]
    for each in positions:
        inside = f'complete -c dibs -n "__dibs_in {quoted(each.name)}"'
        just_after = f'complete -c dibs -n "__dibs_after {quoted(each.name)}"'
        lines += [f"{just_after} -a {word} -d {quoted(summary)}" for word, summary in each.words.items()]
        lines += [f"{inside} -F"] * each.files
        for flag in each.flags:
            name = f"-l {flag.name[2:]}" if flag.name.startswith("--") else f"-s {flag.name[1:]}"
            value = " -rF" if flag.name in _values(each, files=True) else " -x" * bool(flag.value)
            lines.append(f"{inside} {name}{value} -d {quoted(flag.help)}")
    return "\n".join(lines)


_BASH = """\
_dibs() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
  local typed="${COMP_WORDS[*]:1:COMP_CWORD-1} " depth files takes_text takes_file operands flags
  case $typed in
@ARMS@
  esac
  COMPREPLY=()
  if [[ $typed == "run "* && $previous == -- ]]; then files=1; _dibs_offer -c -- "$current"
  elif [[ " $typed" == *" -- "* || " $takes_file " == *" $previous "* ]]; then files=1
  elif [[ " $takes_text " == *" $previous "* ]]; then files=0
  elif [[ $current == -* ]]; then _dibs_offer -W "${flags[*]}" -- "$current"
  elif [[ " ${COMP_WORDS[*]:depth+1:COMP_CWORD-depth-1}" != *" "[!-]* ]]; then
    _dibs_offer -W "${operands[*]}" -- "$current"
  fi
  if ((files)); then compopt -o default 2>/dev/null; fi
  return 0
}
_dibs_offer() {
  local word
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$@")
}
# Bash 3, which macOS has, lacks compopt: there files are offered wherever nothing else is.
if type compopt >/dev/null 2>&1; then complete -F _dibs dibs; else complete -o default -F _dibs dibs; fi"""

_ZSH = """\
#compdef dibs
_dibs() {
  local previous=$words[CURRENT-1] dashes=$words[(i)--] depth files takes_text takes_file
  local -a operands flags
  case "${words[2,CURRENT-1]} " in
@ARMS@
  esac
  if ((dashes < CURRENT)) && [[ $words[2] == run ]]; then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
  elif ((dashes < CURRENT)) || [[ " $takes_file " == *" $previous "* ]]; then _files
  elif [[ " $takes_text " == *" $previous "* ]]; then _message value
  elif [[ $PREFIX == -* ]]; then _describe option flags
  else
    local found=1
    [[ " ${words[depth+2,CURRENT-1]}" != *" "[^-]* ]] && _describe command operands && found=0
    ((files)) && _files && found=0
    return found
  fi
}
if [[ $funcstack[1] == _dibs ]]; then _dibs "$@"; else compdef _dibs dibs; fi"""

_FISH = """\
function __dibs_typed
    set -l words (commandline -opc)
    echo "$words[2..]"
end
function __dibs_after -a name
    set -l words (string match -v -- '-*' (commandline -opc))
    test "$words[2..]" = "$name"
end
function __dibs_in -a name
    contains -- -- (commandline -opc); and return 1
    for known in @NAMES@
        if string match -q -- "$known *" (__dibs_typed)" "
            test $known = "$name"
            return
        end
    end
    test -z "$name"
end
function __dibs_past_dashes
    set -l words (commandline -opc) (commandline -ct)
    set -l first (math (contains -i -- -- $words) + 1)
    if test $words[2] = run
        complete -C "$words[$first..]"
    else
        __fish_complete_path (commandline -ct)
    end
end
complete -c dibs -f
complete -c dibs -n 'contains -- -- (commandline -opc)' -a '(__dibs_past_dashes)'"""

_SCRIPTS = {"bash": _bash, "zsh": _zsh, "fish": _fish}


def _completion(call: Call) -> int:
    shell = call.operands[0]
    if shell not in _SCRIPTS:
        raise DibsError(f"there is no completion for {shell[:40]!r}; name one of: {', '.join(_SCRIPTS)}")
    print(_SCRIPTS[shell](_longest_first(_positions(cli.all_commands()))))
    return OK


COMMANDS = [
    Command(
        "completion",
        "Print the script that makes a shell complete dibs commands.",
        'eval "$(dibs completion bash)"',
        _completion,
        "|".join(_SCRIPTS),
    )
]
