"""Walks through a command as the shell would, without running it.

A branch counts unless it is certain not to run. What only the running shell can know gives no effect.
"""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import TYPE_CHECKING

from dibs.events import Dialect, WriteKind
from dibs.shell import bounds, named_paths, options
from dibs.shell.bash import redirects, syntax
from dibs.shell.bash.expansion import Expander
from dibs.shell.escapes import SEPARATOR
from dibs.shell.git import aliases, ref_commands, worktree_commands
from dibs.shell.invocation import Invocation
from dibs.shell.powershell import analysis as powershell
from dibs.shell.process_queries import ProcessQuery
from dibs.shell.processes import killers, placeholders
from dibs.shell.programs import builtins, find_xargs, package_removals, readers, wrappers, writers
from dibs.shell.programs.builtins import ExitStatus
from dibs.shell.reach import UNBOUNDED, Reach
from dibs.shell.scope import UNKNOWN, ZSH, Forecast, ShellScope, known

if TYPE_CHECKING:
    from tree_sitter import Node

# Statements that can be trusted to run nothing but the commands that the walk finds in them.
_FULLY_WALKED = {
    *("subshell", "compound_statement", "do_group", "test_command"),
    *("if_statement", "for_statement", "while_statement"),
}
_ALIAS_STEPS = bounds.STEPS // 50  # looking one up starts git, and aliases may name each other in a circle
# A script of several lines with one of these words may well not get to a given step.
_CHOOSES = re.compile(r"(?<![\w./-])((if|case|while|until|exit|return|exec)\b|\[\[? |test [-!$\"'])")


def analyse(command: str, cwd: str, dialect: Dialect = Dialect.BASH) -> Forecast:
    """What ``command`` will do when it starts in ``cwd``."""
    forecast = Forecast()
    try:
        walk = _Walk()
        read = walk.powershell_script if dialect == Dialect.POWERSHELL else walk.script
        shell = ShellScope(cwd, forecast).new_shell(is_zsh=dialect == Dialect.ZSH)
        shell.assign("PPID", placeholders.for_query(ProcessQuery(is_host=True), shell))
        read(command, shell)
    # The last two come from paths that the operating system cannot express.
    except (bounds.Unreadable, RecursionError, bounds.BadSyntax, OSError, ValueError) as error:
        forecast.is_past_bounds |= isinstance(error, bounds.Unreadable | RecursionError)
        forecast.effects.clear()
        forecast.ref_steps.clear()
        forecast.kills.clear()
        forecast.package_folders.clear()
        forecast.give_up_on_writes()
    return forecast


def _shown(name: str, argv: list[str]) -> tuple[str, ...]:
    """A program's arguments as ``ParsedCommand.programs`` has them."""
    return (
        name or argv[0],
        *(worktree_commands.global_options(argv[1:]).operands if name == "git" else argv[1:]),
    )


def _output(argv: list[str], stdin: str, scope: ShellScope) -> str:
    return placeholders.output(argv, stdin, scope) or builtins.output(argv, stdin, scope)


def _may_run_for_long(name: str) -> bool:
    return name == "sleep" or not (
        writers.is_known(name) or name in readers.ALWAYS or name in ("find", "set")
    )


@dataclass(frozen=True)
class _Result:
    status: ExitStatus = None
    output: str = UNKNOWN


class _Walk:
    def __init__(self) -> None:
        self._depth = 0
        self._scripts_left = bounds.SCRIPTS

    def script(self, text: str, scope: ShellScope) -> ExitStatus:
        parsed = syntax.parse(text, is_zsh=ZSH in scope.options)
        if not parsed.complete:
            scope.forecast.give_up_on_writes()
        return self._block(parsed.nodes, scope).status

    def powershell_script(self, text: str, scope: ShellScope) -> ExitStatus:
        powershell.Walk(scope, self._run, sys.platform).script(text)
        return None

    def _block(self, nodes: Sequence["Node"], scope: ShellScope) -> _Result:
        self._depth += 1
        if self._depth > bounds.NESTING:
            raise bounds.Unreadable
        results = []
        for node, following in zip(nodes, [*nodes[1:], None], strict=False):
            if node.is_named:
                in_background = following is not None and following.type == "&"
                if in_background:
                    scope.forecast.detaches, scope.forecast.only_reads = True, False
                results.append(self._statement(node, scope.subshell() if in_background else scope))
        self._depth -= 1
        return results[0] if len(results) == 1 else _Result()

    def _statement(self, node: "Node", scope: ShellScope) -> _Result:
        first, *others = syntax.pipelines(node)
        result = self._pipeline(first, scope)
        status = result.status
        for pipeline in others:
            needed = pipeline.joint == "&&"
            if status is needed:
                status = self._pipeline(pipeline, scope).status
            elif status is None and needed:  # a command is expected to succeed
                status = self._pipeline(pipeline, scope).status and None
            elif status is None:
                fallback = scope.branch()
                status = self._pipeline(pipeline, fallback).status or None
                scope.join([scope, fallback])
        # If ``pgrep x || true`` lists any process, the rest does not run.
        is_listing = placeholders.is_one(result.output) and all(each.joint == "||" for each in others)
        return _Result(status, result.output if is_listing or not others else UNKNOWN)

    def _pipeline(self, pipeline: syntax.BashPipeline, scope: ShellScope) -> _Result:
        result = _Result()
        for stage in pipeline.stages:
            result = self._stage(stage, result.output, scope.subshell() if pipeline.stages[1:] else scope)
        negates = pipeline.negated and result.status is not None
        return replace(result, status=not result.status) if negates else result

    def _stage(self, stage: syntax.BashStage, piped: str, scope: ShellScope) -> _Result:
        scope.forecast.spend()
        node, expander = stage.node, self._expander(scope)
        block = node if node and node.type != "command" else None
        named = (
            [*node.children_by_field_name("name"), *node.children_by_field_name("argument")] if node else []
        )
        argv = [] if block else expander.command(syntax.words(named) + redirects.stray_words(stage.redirects))
        streams = [each for redirect in stage.redirects for each in redirects.read(redirect, expander)]
        stdin = redirects.input_of(streams, piped, scope)
        opaque = block or (argv and argv[0] in scope.functions)
        output = UNKNOWN if opaque else _output(argv, stdin, scope)
        if is_fed := placeholders.is_one(stdin):
            scope.assign(builtins.NEXT_LINE, stdin.strip())
        effects, start = scope.forecast.effects, len(scope.forecast.effects)
        redirects.record_effects(streams, output, scope)
        redirected = slice(start, len(effects))
        status = self._compound(block, scope) if block else self._command(node, argv, stdin, scope)
        if is_fed:
            scope.assign(builtins.NEXT_LINE, UNKNOWN)
        if scope.forecast.delayed:  # the files of its redirects are written for as long as it runs
            effects[redirected] = [replace(each, delayed=True) for each in effects[redirected]]
        return _Result(status, UNKNOWN if any(stream.takes_output for stream in streams) else output)

    def _command(self, node: "Node | None", argv: list[str], stdin: str, scope: ShellScope) -> ExitStatus:
        settings = [child for child in node.children if child.type == "variable_assignment"] if node else []
        if settings and argv[:1] != ["read"]:  # which sets a variable of this shell
            scope.forecast.only_reads = False  # a variable such as GIT_PAGER can name any program
            scope = scope.subshell()
            scope.exported.update([self._assign(setting, scope) for setting in settings])
        if argv and argv[0] in scope.functions:
            builtins.set_arguments(argv[1:], scope)
            self._block([scope.functions[argv[0]]], scope)
            builtins.set_arguments(None, scope)
            return None
        return self._run(argv, stdin, scope)

    def _run(self, argv: list[str], stdin: str, scope: ShellScope) -> ExitStatus:
        if not argv:
            return None
        name, arguments, forecast = wrappers.program_name(argv[0]), argv[1:], scope.forecast
        forecast.programs.append(_shown(name, argv))
        if name in ("command", "builtin"):
            given = options.parse(arguments, "", mixed=False)
            return None if given.has("v", "V") else self._run(given.operands, stdin, scope)
        if name == "eval":
            return self._inner_script(" ".join(arguments), scope)
        if name in powershell.SHELLS and (script := powershell.script_of(arguments, stdin)):
            return self.powershell_script(script, scope.new_shell())
        if name in wrappers.SHELLS:
            script, own = wrappers.script_of(arguments, stdin)
            if not script:  # it is in a file, and may do anything
                forecast.only_reads = False
                named_paths.record(name, argv, stdin, scope)
                forecast.reaches.append(Invocation(argv, stdin, scope, self._reach_of_script).reach())
            builtins.set_arguments(own, shell := scope.new_shell(is_zsh=name == "zsh"))
            return self._inner_script(script, shell)
        if (command := wrappers.unwrap(name, arguments, inner := scope.subshell())) is not None:
            forecast.only_reads &= name in wrappers.HARMLESS
            forecast.detaches |= name == "setsid"
            if name in wrappers.LOCKING_RUNNERS:  # it first brings the lockfile and the packages up to date
                forecast.reaches.append(Invocation([name, "lock"], "", scope, self._reach_of_script).reach())
                package_removals.record([name, "sync", *arguments[1 : -len(command)]], scope)
            return self._run(command, stdin, inner)
        if name == "git" and (command := aliases.expand(arguments, scope)):
            forecast.spend(_ALIAS_STEPS)
            forecast.only_reads = False
            return self._run(command, stdin, scope)
        if name == "dibs" and arguments[:1] == ["try"] and "--" in arguments:
            # It has files of its own, but the machine's processes.
            tried = self._apart('"$@"', arguments[arguments.index("--") + 1 :], scope)
            forecast.kills += tried.kills if tried else []
        named_paths.record(name, argv, stdin, scope)
        forecast.reaches.append(Invocation(argv, stdin, scope, self._reach_of_script).reach())
        if name in ("find", "xargs"):
            for command in forecast.while_steps_last(find_xargs.commands(name, arguments, stdin, inner)):
                self._run(command, UNKNOWN, inner.subshell())
        worktree_commands.record_hook_runner(argv, scope)
        ref_commands.record_other_program(name, arguments, scope)
        killers.record(argv, scope)
        package_removals.record(argv, scope)
        if name == "git":
            worktree_commands.record_effects(arguments, scope)
        else:
            writers.record_effects(name, arguments, stdin, scope)
        forecast.only_reads &= readers.only_reads(name, arguments)
        forecast.delayed |= _may_run_for_long(name)
        return builtins.apply(name, arguments, scope)

    def _reach_of_script(self, text: str, arguments: Sequence[str], scope: ShellScope) -> Reach:
        """A script's effects are only evidence of who wrote a file, so they are kept apart from the command's."""
        if not (forecast := self._apart(text, arguments, scope)):
            return UNBOUNDED
        scope.forecast.detaches |= forecast.detaches
        if "\n" not in text.strip() or not _CHOOSES.search(text):
            removed = [each.path for each in forecast.writes() if each.kind == WriteKind.REMOVE]
            scope.forecast.kills += forecast.kills
            scope.forecast.package_folders += [
                *forecast.package_folders,
                *filterfalse(os.path.islink, removed),
            ]
        scope.forecast.scripts |= forecast.scripts
        return forecast.reach(forecast.writes())

    def _apart(self, text: str, arguments: Sequence[str], scope: ShellScope) -> Forecast | None:
        """What a script will do, in a forecast of its own. None if it is past the bounds."""
        if self._scripts_left <= 0:
            return None
        self._scripts_left -= 1
        depth, forecast = self._depth, Forecast(scope.forecast.confined_to or scope.worktree_root())
        forecast.process_queries = scope.forecast.process_queries  # its arguments may stand for some
        shell = ShellScope(scope.cwd, forecast)
        builtins.set_arguments(list(arguments), shell)
        try:
            self.script(text, shell)
        except bounds.Unreadable:
            self._depth = depth
            return None
        return forecast

    def _inner_script(self, text: str, scope: ShellScope) -> ExitStatus:
        scope.forecast.spend(len(text) // 200)
        return self.script(text, scope)

    def _compound(self, node: "Node", scope: ShellScope) -> ExitStatus:
        scope.forecast.only_reads &= node.type in _FULLY_WALKED
        match node.type:
            case "subshell":
                return self._block(node.children, scope.subshell()).status
            case "compound_statement" | "do_group" | "variable_assignments" if node.children[0].type != "((":
                return self._block(node.children, scope).status
            case "variable_assignment":
                self._assign(node, scope)
            case "declaration_command" | "unset_command":
                self._declare(node, scope)
            case "function_definition":
                if body := node.child_by_field_name("body"):
                    scope.functions[syntax.text(node.child_by_field_name("name"))] = body
            case "if_statement":
                self._if(node, scope)
            case "case_statement":
                self._case(node, scope)
            case "for_statement":
                self._for(node, scope)
            case "while_statement":
                self._block(node.children, scope)
            case "c_style_for_statement":
                self._block(node.children_by_field_name("body"), scope)
            case "test_command":
                return self._test(node, scope)
            case _:
                self._expander(scope).walk_substitutions(node)
        return None

    def _if(self, node: "Node", scope: ShellScope) -> None:
        later = [child for child in node.children if child.type in ("elif_clause", "else_clause")]
        outcomes = []
        for clause in [node, *later]:
            parts = [child for child in clause.children if child not in later]
            cut = next((at for at, part in enumerate(parts) if part.type == "then"), 0)
            holds = self._block(parts[:cut], scope).status if cut else True
            if holds is not False:
                outcomes.append(scope.branch())
                self._block(parts[cut:], outcomes[-1])
            if holds:
                break
        else:
            outcomes.append(scope)
        scope.join(outcomes)

    def _case(self, node: "Node", scope: ShellScope) -> None:
        self._expander(scope).text(node.children_by_field_name("value"))
        outcomes = [scope]
        for item in node.children:
            if item.type == "case_item":
                labels = item.children_by_field_name("value")
                outcomes.append(scope.branch())
                self._block([child for child in item.children if child not in labels], outcomes[-1])
        scope.join(outcomes)

    def _for(self, node: "Node", scope: ShellScope) -> None:
        listed = syntax.words(node.children_by_field_name("value"))
        for value in self._expander(scope).fields(listed) if listed else [UNKNOWN]:
            scope.assign(syntax.text(node.child_by_field_name("variable")), value)
            self._block(node.children_by_field_name("body"), scope)

    def _test(self, node: "Node", scope: ShellScope) -> ExitStatus:
        parts = node.children[1:-1]
        while parts and parts[-1].type == "unary_expression":
            parts[-1:] = parts[-1].children
        for part in parts[:-1]:
            self._expander(scope).walk_substitutions(part)
        operands = self._expander(scope).fields([parts[-1:]]) if parts else []
        return builtins.test([*map(syntax.text, parts[:-1]), *operands], scope)

    def _assign(self, node: "Node", scope: ShellScope) -> str:
        name, subscript, _ = syntax.text(node.child_by_field_name("name")).partition("[")
        word, expander = node.children_by_field_name("value"), self._expander(scope)
        is_array = bool(word) and word[0].type == "array"
        items = expander.fields(syntax.words(word[0].named_children)) if is_array else [expander.text(word)]
        if node.children[1].type == "+=":
            items.insert(0, scope.value(name))
        scope.assign(name, UNKNOWN if subscript else (SEPARATOR if is_array else "").join(items))
        return name

    def _declare(self, node: "Node", scope: ShellScope) -> None:
        keyword = node.children[0].type
        for child in node.named_children:
            name = self._assign(child, scope) if child.type == "variable_assignment" else syntax.text(child)
            if keyword == "export":
                scope.exported.add(name)
            elif child.type != "variable_assignment":
                scope.assign(name, UNKNOWN)
                scope.exported.discard(name)

    def _expander(self, scope: ShellScope) -> Expander:
        return Expander(scope, self._substitute)

    def _substitute(self, node: "Node", scope: ShellScope) -> str:
        output = self._block(node.children, scope.subshell()).output
        return output.rstrip("\n") if known(output) or placeholders.is_one(output) else UNKNOWN
