"""The reach of one program, from the table of known programs, its arguments, and the script that it runs."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from dibs.shell import named_paths, reach
from dibs.shell.git import worktree_commands
from dibs.shell.programs import archives, known_programs, readers, scripts, wrappers, writers
from dibs.shell.programs.known_programs import KnownProgram
from dibs.shell.reach import EVERY_FILE, UNBOUNDED, Reach
from dibs.shell.scope import UNKNOWN, ShellScope, known
from dibs.system import paths
from dibs.text import without_passwords

_TESTS = re.compile(r"(tests?|check|lint|type-?check|spec|e2e|cov(erage)?)([:_-](?!.*(fix|update|gen))\S+)?")
_TEST_FILE = re.compile(r"(run[_-]?)?tests?(\.\w+)?|test_\w+\.py|.+[._](test|spec)\.\w+")
_CODE_THAT_WRITES = re.compile(
    r"""(?i)write|dump|save|unlink|remove|rename|copy|move|inplace|to_csv|rmSync|appendFile|["'](?:[wax]b?|>>?)["']"""
)
_OUTPUT_OPTION = re.compile(r"-o|--[\w-]*(out|output|dest)(-?(dir|file|path))?", re.IGNORECASE)
_IN_A_PATCH = re.compile(r"(?m)^(?:\+\+\+|---|rename (?:from|to)) (?:[ab]/)?([^\t\n]+)")
_CHOOSING_PACKAGES = {
    "npm": {"-w", "--workspace", "--workspaces"},
    "pnpm": {"-F", "--filter", "-r", "--recursive"},
    "bun": {"-F", "--filter"},
}
_AS_IN_GIT = {("dibs", "commit"): "commit", ("dibs", "sync"): "pull", ("gh", "pr", "checkout"): "checkout"}


@dataclass(frozen=True)
class Invocation:
    """A program that a shell is about to start."""

    argv: Sequence[str]
    stdin: str
    scope: ShellScope
    of_script: Callable[[str, Sequence[str], ShellScope], Reach]  # reads a shell script, given its arguments

    def reach(self) -> Reach:
        name, arguments = os.path.basename(self.argv[0]).removesuffix(".exe"), list(self.argv[1:])
        name = re.sub(r"(?<=.)@.*", "", name)  # the version that a launcher is to fetch
        if name == "npm" and arguments[:1] in (["start"], ["stop"]):
            arguments.insert(0, "run")
        if name == "git":
            return self._of_git(arguments)
        if name == "sleep":
            return Reach(waits=True)
        if readers.only_reads(name, arguments) or arguments in (["--version"], ["--help"]):
            return Reach()
        if name in (*wrappers.SHELLS, "make") and arguments[:1] in (["-n"], ["--dry-run"]):
            return Reach()
        if (declared := writers.declares_all(name, arguments)) is not None:
            return Reach() if declared else UNBOUNDED
        if name in ("source", "."):
            return Reach() if os.path.basename("".join(arguments[:1])) == "activate" else UNBOUNDED
        if name in wrappers.SHELLS or named_paths.is_interpreter(name):
            return self._of_table(name, arguments) or self._of_interpreter(name, arguments)
        found = self._of_table(name, arguments) or self._of_file(self.argv[0], arguments)
        as_git = (verb for words, verb in _AS_IN_GIT.items() if (name, *arguments)[: len(words)] == words)
        return reach.combined([found, *(Reach(git_runs=(_git_run(verb, arguments),)) for verb in as_git)])

    def _of_git(self, arguments: list[str]) -> Reach:
        given = worktree_commands.global_options(arguments)
        if not given.operands or readers.only_reads("git", arguments):
            return Reach()
        subcommand, *rest = given.operands
        there = replace(self, scope=worktree_commands.scope_after(given, self.scope))
        found = there._of_table("git", given.operands) or UNBOUNDED
        if subcommand in ("checkout", "restore", "merge-file"):
            found = replace(found, named=there._files(rest))
        elif subcommand == "apply":
            found = there._of_patch(rest)
        return replace(found, git_runs=(_git_run(subcommand, rest),))

    def _of_interpreter(self, name: str, arguments: list[str]) -> Reach:
        first = next(iter(known_programs.operand_places(arguments)), len(arguments))
        if arguments[first - 1 : first] == ["-m"] and arguments[first:]:
            return replace(self, argv=arguments[first:]).reach()
        if arguments[first:] and not {"-", "-c", "-e", "-E", "-p", "--eval"} & {*arguments[:first]}:
            script, *rest = arguments[first:]
            found = self._of_table(os.path.basename(script), rest)
            return found or self._of_file(script, rest, is_shell=name in wrappers.SHELLS)
        return self._of_code("\n".join([*arguments[first : first + 1], self.stdin]), arguments[first:])

    def _of_file(self, word: str, arguments: list[str], *, is_shell: bool = False) -> Reach:
        """The reach of a program that the table lacks. It may be a script that can be read."""
        if word == "patch":
            return self._of_patch(arguments)
        if word in ("tar", "unzip") and (members := archives.unpacked_by(word, arguments, self.scope)):
            return replace(UNBOUNDED, named=self._files(members))
        is_path = "/" in word or word != self.argv[0]
        text = scripts.text_of(word, self.scope) if is_path else None
        if text is not None:
            self.scope.forecast.scripts[paths.real(self.scope.path(word))] = text
        if text is None:
            found = replace(UNBOUNDED, named=self._files(arguments), creates=self._named_after(arguments))
        elif is_shell or re.match(rf"#!.*\b({'|'.join(wrappers.SHELLS)})\b", text):
            found = self.of_script(text, arguments, self.scope)
        else:
            found = self._of_code(text, arguments)
        return _as_tests(found) if is_path and _TEST_FILE.fullmatch(os.path.basename(word)) else found

    def _of_code(self, code: str, arguments: Sequence[str]) -> Reach:
        """The reach of code in another language, which is unbounded.

        If it can write, it names the files in its strings.
        """
        if not _CODE_THAT_WRITES.search(code):
            return replace(UNBOUNDED, named=self._files([each for each in arguments if self._is_new(each)]))
        strings = [*named_paths.quoted_in(code), *named_paths.joined_in(code)]
        return replace(UNBOUNDED, named=self._files([*arguments, *strings]), creates=self._templates(strings))

    def _of_patch(self, arguments: Sequence[str]) -> Reach:
        given = (scripts.text_of(word, self.scope) or "" for word in arguments)
        text = "\n".join([self.stdin, *given])
        return replace(UNBOUNDED, named=self._files([*_IN_A_PATCH.findall(text), *arguments]))

    def _of_table(self, name: str, arguments: Sequence[str]) -> Reach | None:
        if not (found := known_programs.look_up(name, arguments)):
            return None
        entry, rest = found
        operands = [rest[at:] for at in known_programs.operand_places(rest)]
        if entry.runs:
            there = replace(self, scope=self.scope.subshell())
            # pnpm and yarn give a script the options that follow its name.
            own = arguments[: -len(operands[0])] if operands and entry.runs == "either" else arguments
            if entry.runs != "program" and (folder := known_programs.folder_of(own)):
                there.scope.enter(folder)
            return there._started_by(name, entry.runs, operands) if operands else UNBOUNDED
        parts = [self._of_entry(entry, rest, has_operands=bool(operands))]
        for script in entry.scripts:
            if self._package_script(script) is not None:
                parts.append(self._of_package_script(script, rest if script == "test" else []))
            elif script == "test" and {"-u", "--update", "--updateSnapshot"} & {*rest}:
                parts.append(UNBOUNDED)
        return reach.combined(parts)

    def _of_entry(self, entry: KnownProgram, rest: list[str], *, has_operands: bool) -> Reach:
        root = self.scope.worktree_root()
        root = reach.literal(paths.real(root)) if known(root) else ""

        def anywhere(patterns: Iterable[str]) -> tuple[str, ...]:
            return tuple(each for pattern in patterns for each in _below(root, pattern))

        is_rewriter = bool(entry.formats or entry.fixes)
        is_unbounded = EVERY_FILE in entry.may_write and not is_rewriter
        may_write = (EVERY_FILE,) if EVERY_FILE in entry.may_write else anywhere(entry.may_write)
        return Reach(
            may_write=(EVERY_FILE,) if entry.operands and not known(*rest) else may_write,
            named=self._files(rest) if entry.operands or is_unbounded else self._outputs(rest),
            writes=anywhere([*entry.writes, *(entry.adds if has_operands else ())]),
            formats=tuple(self._rewritten(entry.formats, rest, root)),
            fixes=tuple(self._rewritten(entry.fixes, rest, root)),
            creates=self._named_after(rest) if entry.may_write else (),
            waits=not (entry.quick or is_rewriter),
        )

    def _started_by(self, name: str, kind: str, operands: list[list[str]]) -> Reach:
        """``operands`` has each operand of a launcher, with the arguments that follow it."""
        plain = [each for each in operands if "=" not in each[0]] or operands
        if kind == "target":
            return reach.combined(self._of_target(name, each[0]) for each in plain if not each[0].isdigit())
        word, *rest = plain[0]
        is_script = self._package_script(word) is not None or _TESTS.fullmatch(word)
        if kind == "script" or (kind == "either" and is_script):
            return self._of_package_script(word, rest)
        return replace(self, argv=plain[0]).reach()

    def _package_script(self, name: str) -> str | None:
        """None too if the command runs the script of other packages in a monorepo, which may be quite another."""
        flags = {word.partition("=")[0] for word in takewhile(lambda word: word != "--", self.argv)}
        is_elsewhere = flags & _CHOOSING_PACKAGES.get(os.path.basename(self.argv[0]), set())
        return None if is_elsewhere else scripts.of_package(name, self.scope)

    def _of_package_script(self, name: str, arguments: list[str]) -> Reach:
        script, arguments = self._package_script(name), [each for each in arguments if each != "--"]
        found = UNBOUNDED
        if script is not None:
            found = self.of_script(f'{script} "$@"' if arguments else script, arguments, self.scope)
            around = [each for each in (f"pre{name}", f"post{name}") if self._package_script(each)]
            found = reach.combined([found, *(self._of_package_script(each, []) for each in around)])
        may_update = any(re.match(r"-u$|--(update|fix|write)", word) for word in arguments)
        is_test = _TESTS.fullmatch(name.removeprefix("pre").removeprefix("post"))
        return _as_tests(found) if is_test and not may_update else found

    def _of_target(self, program: str, target: str) -> Reach:
        recipe = scripts.of_target(program, target, self.scope)
        found = UNBOUNDED if recipe is None else self.of_script(recipe, [], self.scope)
        if _TESTS.fullmatch(target):
            return _as_tests(found)
        # Make may also build the target by one of its built-in rules.
        return reach.combined([found, replace(UNBOUNDED, named=self._files([target]))])

    def _rewritten(self, patterns: Sequence[str], arguments: Sequence[str], root: str) -> Iterator[str]:
        """The files under the paths that a formatter is given. With no such path, those of the whole worktree."""
        given = [path for path in map(self.scope.path, arguments) if self.scope.forecast.exists(path)]
        folders = [reach.literal(paths.real(path)) for path in given if self.scope.forecast.is_folder(path)]
        is_exact = given and known(*arguments) and not any("*" in word for word in arguments)
        for pattern in patterns:
            yield from (f"{folder}/{pattern}" for folder in (folders if is_exact else [root]))
        if patterns:
            yield from (reach.literal(paths.real(path)) for path in given)

    def _files(self, words: Sequence[str]) -> tuple[str, ...]:
        """The files that these words name. A folder's files count only if it is new or is given as the output."""
        found = list(self._outputs(words))
        for word in (word.rpartition("=")[2] for word in words):
            if (
                not word.startswith("-")
                and not re.search(r"\s{2}|\n", word)
                and (path := self.scope.path(word))
            ):
                literal = reach.literal(paths.real(path))
                if os.path.isfile(path):
                    found.append(literal)
                elif not os.path.lexists(path) and re.fullmatch(r"[\w./@-]+", word):
                    found += [literal, f"{literal}/*"]
        return tuple(found)

    def _named_after(self, words: Sequence[str]) -> tuple[str, ...]:
        """The files that differ from a named one by their ending alone, as ``a.js`` and ``a.ts.gz`` from ``a.ts``."""
        given = (self.scope.path(word) for word in words if re.fullmatch(r"\w[\w./@-]*\.\w+", word))
        return tuple(f"{reach.literal(os.path.splitext(paths.real(path))[0])}.*" for path in given if path)

    def _templates(self, strings: Sequence[str]) -> tuple[str, ...]:
        """The files that a string such as ``pages/p_{n}.md`` may stand for. Its name must start with a fixed part."""
        found = (
            re.fullmatch(r"([\w./-]*[\w-])(?:\$?\{[^{}]*\}|%\d*[sd])([\w-]*\.[\w.]+)", each)
            for each in strings
        )
        starts = ((self.scope.path(each[1]), each[2]) for each in found if each)
        return tuple(f"{reach.literal(paths.real(start))}*{end}" for start, end in starts if start)

    def _is_new(self, word: str) -> bool:
        return not os.path.lexists(self.scope.path(word))

    def _outputs(self, words: Sequence[str]) -> tuple[str, ...]:
        parts = [part for word in words for part in (word.split("=", 1) if word.startswith("-") else [word])]
        given = (
            self.scope.path(word) for option, word in pairwise(parts) if _OUTPUT_OPTION.fullmatch(option)
        )
        inside = (path for path in given if path and paths.relative(self.scope.cwd, path) is None)
        return tuple(reach.literal(paths.real(path)) + end for path in inside for end in ("", "/*"))


def _as_tests(found: Reach) -> Reach:
    """The reach of a script that is named as a test run: it writes nothing but what its steps are known to write."""
    may_write = tuple(each for each in found.may_write if each != EVERY_FILE)
    return replace(found, may_write=may_write, named=(), creates=(), waits=True)


def _below(folder: str, pattern: str) -> tuple[str, ...]:
    return (
        (f"{folder}/{pattern}",)
        if pattern.startswith("*")
        else (f"{folder}/{pattern}", f"{folder}/*/{pattern}")
    )


def _git_run(subcommand: str, arguments: Sequence[str]) -> tuple[str, ...]:
    return (subcommand, *(without_passwords(word[:200]).replace(UNKNOWN, "?") for word in arguments[:10]))
