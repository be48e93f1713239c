"""Programs that write to the files named in their arguments."""

import os
import re
from collections.abc import Callable

from dibs.events import WriteKind
from dibs.shell import options, patch
from dibs.shell.programs import files, known_programs
from dibs.shell.scope import ShellScope, known

_CURL = (
    "o|output= O|remote-name output-dir= D|dump-header= c|cookie-jar= b|cookie= H|header= d|data= X|request= "
    "u|user= A|user-agent= e|referer= F|form= T|upload-file= w|write-out= m|max-time= x|proxy= K|config= "
    "r|range= E|cert= C|continue-at= data-raw= data-binary= json= head"
)
_GNU_TOOLS = {"gsed", "gcp", "gmv", "grm", "gln", "gtruncate", "ginstall", "gsort", "gawk"}


def is_known(name: str) -> bool:
    """Whether this module knows what the program writes."""
    return name in _PROGRAMS or name in ("git", "tee", "sponge", "apply_patch", "applypatch")


def declares_all(name: str, arguments: list[str]) -> bool | None:
    """Whether ``record_effects`` finds all that the program writes. None if it is not one that names its files."""
    name = name[1:] if name in _GNU_TOOLS else name
    if name in ("perl", "ruby"):
        edits_in_place = any(re.match(r"-[0-9alnp]*i", word) for word in arguments)
        return known(*arguments) if edits_in_place else None
    if not is_known(name) or name in ("rsync", "wget"):
        return None
    if name == "awk":
        return not any(re.search(r"print[^;}]*[>|]|system", word) for word in arguments) and known(*arguments)
    return name == "mkdir" or known(*arguments)


def record_effects(name: str, arguments: list[str], stdin: str, scope: ShellScope) -> None:
    """Record what one program will do. Most programs are not known to write anything."""
    launched = known_programs.launched(name, arguments)
    name, arguments = launched if launched[0] in ("rimraf", "trash") else (name, arguments)
    name = name[1:] if name in _GNU_TOOLS else name
    if options.parse(arguments, "").asks_for_help():
        return
    if name in ("tee", "sponge"):
        _tee(arguments, stdin, scope)
    elif name in ("apply_patch", "applypatch"):
        for write in patch.parse(arguments[0] if arguments else stdin):
            scope.write(write.path, write.kind, write.content, write.moved_to)
    elif name == "gio" and arguments[:1] == ["trash"]:
        files.trash(arguments[1:], scope)
    elif name in _PROGRAMS:
        _PROGRAMS[name](arguments, scope)


def _tee(arguments: list[str], stdin: str, scope: ShellScope) -> None:
    given = options.parse(arguments, "a|append")
    for word in given.operands:
        if given.has("append"):
            scope.write(word, WriteKind.MODIFY)
        else:
            scope.write(word, WriteKind.REPLACE, stdin)


def _touch(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, "c|no-create d|date= r|reference= t= time=")
    for word in given.operands:
        if not given.has("no-create") and not scope.forecast.exists(scope.path(word)):
            scope.write(word, WriteKind.MODIFY)


def _truncate(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, "c|no-create s|size= r|reference=")
    for word in given.operands:
        if given.has("no-create") and not scope.forecast.exists(scope.path(word)):
            continue
        if given.value("size").startswith(("+", ">", "%")):  # it can only grow
            scope.write(word, WriteKind.MODIFY)
        elif given.has("size", "reference"):
            scope.write(word, WriteKind.REPLACE, "" if given.value("size") == "0" else None)


def _dd(arguments: list[str], scope: ShellScope) -> None:
    settings = dict(word.split("=", 1) for word in arguments if "=" in word)
    scope.write(
        settings.get("of", ""),
        WriteKind.MODIFY if "notrunc" in settings.get("conv", "") else WriteKind.REPLACE,
    )


def _shred(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, "n|iterations= s|size= u|remove random-source=")
    for word in given.operands:
        scope.write(word, WriteKind.REMOVE if given.has("remove") else WriteKind.REPLACE)


def _sed(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(_without_bsd_suffix(arguments), "i|I|in-place? e|f|file|expression= l|line-length=")
    if given.has("in-place"):
        _edit(given.operands[0 if given.has("expression") else 1 :], scope)


def _without_bsd_suffix(arguments: list[str]) -> list[str]:
    """The arguments without the backup suffix, which BSD's sed takes as a word of its own: ``-i ''`` or ``-i .bak``."""
    for at, word in enumerate(arguments[:-1], 1):
        if re.fullmatch(r"-[Enrsuz]*[iI]", word) and re.fullmatch(r"(\.[\w.~-]+|~)?", arguments[at]):
            is_gnu_file = arguments[at] and (at == len(arguments) - 1 or "-e" in arguments[:at])
            return arguments if is_gnu_file else arguments[:at] + arguments[at + 1 :]
    return arguments


def _perl(arguments: list[str], scope: ShellScope) -> None:
    """Record the files that Perl edits in place. Ruby has the same options."""
    given = options.parse(arguments, "i? e|E= I= r= M? m? F? x? C? d? D? V? W?", mixed=False)
    if given.has("i") and not given.has("c"):
        _edit(given.operands[0 if given.has("E") else 1 :], scope)


def _awk(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, "i|include= f|e|file|source= v|assign= F|field-separator=", mixed=False)
    if "inplace" in given.values("include"):
        _edit([word for word in given.operands[0 if given.has("source") else 1 :] if "=" not in word], scope)


def _edit(words: list[str], scope: ShellScope) -> None:
    for word in words:
        if word != "-" and not files.is_unmatched_glob(word, scope):
            scope.write(word, WriteKind.MODIFY)


def _curl(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, _CURL)
    outputs = given.values("output")
    if given.has("remote-name"):
        urls = [word for word in given.operands if "://" in word and known(word)]
        outputs += [
            re.split(r"[?#]", url)[0].partition("://")[2].partition("/")[2].split("/")[-1] for url in urls
        ]
    placed = [os.path.join(given.value("output-dir"), word) for word in outputs if word not in ("", "-")]
    _replace([*placed, *given.values("dump-header"), *given.values("cookie-jar")], scope)


def _uniq(arguments: list[str], scope: ShellScope) -> None:
    _replace(options.parse(arguments, "f|skip-fields= s|skip-chars= w|check-chars=").operands[1:2], scope)


def _with_output(description: str) -> Callable[[list[str], ShellScope], None]:
    return lambda arguments, scope: _replace(options.parse(arguments, description).values("output"), scope)


def _replace(words: list[str], scope: ShellScope) -> None:
    for word in words:
        if word != "-":
            scope.write(word, WriteKind.REPLACE)


_PROGRAMS: dict[str, Callable[[list[str], ShellScope], None]] = {
    "awk": _awk,
    "cp": files.cp,
    "curl": _curl,
    "dd": _dd,
    "ditto": files.ditto,
    "iconv": _with_output("o|output= f= t="),
    "install": files.install,
    "ln": files.ln,
    "mkdir": files.mkdir,
    "mv": files.mv,
    "perl": _perl,
    "rimraf": files.trash,
    "rm": files.rm,
    "rsync": files.rsync,
    "ruby": _perl,
    "sed": _sed,
    "shred": _shred,
    "shuf": _with_output("o|output= n= i="),
    "sort": _with_output("o|output= k= t= S= T="),
    "touch": _touch,
    "trash": files.trash,
    "trash-put": files.trash,
    "truncate": _truncate,
    "uniq": _uniq,
    "unlink": files.rm,
    "wget": _with_output("O|o|output-document|output-file|output= P= U= T= t= e= i= a= n="),
}
