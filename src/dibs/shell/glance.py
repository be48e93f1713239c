"""What can be told of a command without loading a grammar."""

import re

_LONGEST = 4000
_WORD = r"""(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\;&|<>()])+"""
_WRITING_CALL = rf"\b(?:tee|cp|mv|rm|truncate|(?:sed|perl)(?=[^;&|\n]* -\w*i))((?:[ \t]+{_WORD})+)"
_TOKEN = (
    r"(?P<silence>(?:[12&]?>>?[ \t]*/dev/null|[12]?>&[12])(?![^\s;&|]))|(?P<joint>&&|\|\|?|[;\n])|[ \t]+"
    r"""|(?P<word>(?:'[^']*'|"(?:[^"$`\\]|\\[^\n])*+"|\\[^\n]|[^\s'"\\$`;&|<>(){}#])++)|(?P<other>[\s\S])"""
)

# Programs with no option that writes a file or starts another program.
_READERS = (
    r"\[|basename|cat|cd|cmp|comm|cut|date|df|diff|dirname|du|echo|[ef]?grep|false|head|id|jq|ls|md5sum|nl|od"
    r"|printenv|ps|pwd|readlink|realpath|sha(1|256)sum|sleep|stat|tac|tail|test|tr|true|uname|wc|which|whoami"
)
# Programs that only read unless an argument starts like this.
_UNLESS = {
    "find": r"-(delete|exec|ok|fprint|fls)",
    "git": r"--(ou|op|ext)|-\w*O",
    "rg": r"--(pre|hostname-bin)",
    "sort": r"-\w*o|--(o|co)",
    "tree": r"-\w*[oR]",
}
_GIT_READS = (
    r"((--no-pager|-C\0[^\0]*)\0)*"
    r"((blame|cat-file|describe|diff|grep|log|ls-files|ls-tree|merge-base|rev-list|rev-parse|shortlog|show"
    r"|status|(stash|worktree)\0list)(\0|$)|(branch|remote)(\0(-[arv]+|--show-current|--list))*$)"
)
_SED_PRINTS = r"-n\0[\d$]+(,[\d$]+)?p(\0[^-\0][^\0]*)*"

# Every program of which the analysis knows what it writes. GNU's go by a "g" more on macOS.
WRITERS = {
    *("apply_patch", "applypatch", "awk", "cp", "curl", "dd", "find", "git", "iconv", "install", "ln", "mv", "perl"),
    *("rm", "rsync", "ruby", "sed", "shred", "shuf", "sort", "sponge", "tee", "touch", "truncate", "uniq", "unlink"),
    "wget",
}  # fmt: skip


def names_a_writer(command: str) -> bool:
    """False only if parsing would find nothing, as for most builds and tests. That spares loading the grammar."""
    text = re.sub(r"""['"\\]|[0-9&]?>>?[ \t]*(?:/dev/null(?![^\s;&|)])|&[0-9](?![^\s;&|)]))""", "", command)
    if any(sign in text for sign in (">", "lint-staged", "pre-commit", "pre_commit")):
        return True
    return any(word in WRITERS or word.removeprefix("g") in WRITERS for word in re.findall(r"\w+", text))


def is_quick(program: str) -> bool:
    return program != "sleep" and (program in WRITERS or bool(re.fullmatch(f"{_READERS}|set|mkdir", program)))


def only_reads(command: str) -> bool:
    if len(command) > _LONGEST:
        return False
    commands: list[list[str]] = [[]]
    for token in re.finditer(_TOKEN, command):
        if token.lastgroup == "other":
            return False
        if token.lastgroup == "joint":
            commands.append([])
        elif token.lastgroup == "word":
            commands[-1].append(token[0])
    return all(_reads(*words) for words in commands if words)


def _reads(program: str, *written: str) -> bool:
    if re.fullmatch(_READERS, program):
        return True
    if any(re.match(r"[*?\[]|-[^'\"]*[*?\[]", word) for word in written):  # may expand to an option
        return False
    arguments = [_unquoted(word) for word in written]
    if program == "sed":
        return bool(re.fullmatch(_SED_PRINTS, "\0".join(arguments)))
    if program not in _UNLESS or any(re.match(_UNLESS[program], word) for word in arguments):
        return False
    return program != "git" or bool(re.match(_GIT_READS, "\0".join(arguments)))


def written_words(command: str) -> list[str]:
    """A guess, to be checked against what really changed: the words after ``>`` or given to a writing program."""
    text = re.sub(r"(?ms)(<<-?\s*['\"]?(\w+)[^\n]*)\n.*?^\s*\2$", r"\1", command[: 25 * _LONGEST])[:_LONGEST]
    found = re.findall(rf">[>|]?\s*({_WORD})", text)
    for arguments in re.findall(_WRITING_CALL, text):
        found += re.findall(_WORD, arguments)
    # What the shell or ``find`` fills in may be anything.
    return [re.sub(r"\$\w+|\$\{[^}]*\}|\{\}", "*", _unquoted(each)) for each in found]


def path_words(command: str) -> list[str]:
    """A guess at the files and folders that a command names."""
    found = re.finditer(rf"(\b(?:cd|pushd)\s+|-C\s+)?({_WORD})", command[:_LONGEST])
    return list(dict.fromkeys(_unquoted(each[2]) for each in found if each[1] or "/" in each[2]))


def _unquoted(word: str) -> str:
    return re.sub(r"""['"\\]""", "", word)
