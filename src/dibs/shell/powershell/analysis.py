"""Walks through a PowerShell script as the shell would. A branch counts unless it is certain not to run."""

import base64
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeGuard

from dibs.shell import bounds, patterns
from dibs.shell.powershell import cmdlets, names, process_cmdlets, process_filters, syntax, values
from dibs.shell.powershell.syntax import (
    Array,
    Bracketed,
    Clause,
    MemberAccess,
    Node,
    Parameter,
    Script,
    Text,
    Variable,
)
from dibs.shell.powershell.values import NOTHING, Argument, Value
from dibs.shell.processes import placeholders
from dibs.shell.programs import builtins
from dibs.shell.scope import UNKNOWN, ShellScope, known

SHELLS = ("pwsh", "powershell")

# Records what a program will do, given its arguments and its input.
RunProgram = Callable[[list[str], str, ShellScope], object]

_CONSTANTS = {"null": NOTHING, "true": Value(("True",), truth=True), "false": Value(("False",), truth=False)}
_PATH_PROPERTIES = ("fullname", "path", "providerpath", "tostring")
_HARMLESS_METHODS = re.compile(r"trim\w*|split|substring|contains|(starts|ends)with|to(lower|upper|string)")


def script_of(arguments: Sequence[str], stdin: str) -> str:
    """The text that ``pwsh`` runs. Empty if it is in a file."""
    for at, word in enumerate(arguments, 1):
        option = word.lower().lstrip("-") if word.startswith("-") else ""
        if option and "command".startswith(option):
            return stdin if arguments[at:] == ["-"] else " ".join(arguments[at:])
        if option == "ec" or (option and "encodedcommand".startswith(option)):
            return base64.b64decode("".join(arguments[at : at + 1])).decode("utf-16-le")
        if word.lower().endswith(".ps1"):
            break
    return ""


class Walk:
    def __init__(self, scope: ShellScope, run_program: RunProgram, platform: str) -> None:
        self._scope = scope
        self._first_folder = scope.cwd
        self._run_program = run_program
        self._platform = platform
        self._variables = {"home": values.of(scope.value("HOME")), **_CONSTANTS}
        self._functions: dict[str, Script] = {}

    def script(self, text: str) -> Value:
        self._scope.forecast.spend(len(text) // 200)
        if not known(text):
            self._scope.forecast.give_up_on_writes()
        return self._block(syntax.parse(text))

    def _block(self, statements: Script) -> Value:
        return values.joined([self._statement(statement) for statement in statements])

    def _statement(self, statement: syntax.Statement) -> Value:
        self._scope.forecast.spend()
        if isinstance(statement, syntax.Assignment):
            self._assign(statement)
            return NOTHING
        if isinstance(statement, list):
            return self._compound(statement)
        if statement.after_failure:
            return self._one_of([[replace(statement, after_failure=False)], []])
        self._scope.forecast.detaches |= statement.in_background
        output = NOTHING
        for stage in statement.stages:
            output = self._stage(stage, output)
        return output

    def _assign(self, assignment: syntax.Assignment) -> None:
        name, value = assignment.variable, self._block(assignment.value)
        if assignment.operator != "=":
            value = values.made_from([self._variable(name), value])
        if name.startswith("env:"):
            self._scope.forecast.only_reads = False  # a variable such as GIT_PAGER can name any program
            self._scope.export(name.removeprefix("env:").upper(), value.text)
        elif name not in _CONSTANTS:
            self._variables[name] = value

    def _compound(self, clauses: list[Clause]) -> Value:
        first = clauses[0]
        match first.keyword:
            case "function" | "filter":
                self._functions[first.name] = first.body
                return NOTHING
            case "if":
                return self._if(clauses)
            case "foreach":
                return self._loop(first.name, self._block(first.head), first.body)
            case "switch":  # its cases are script blocks, which the walk passes over
                self._scope.forecast.give_up_on_writes()
        outputs = []
        for clause in clauses:
            self._block(clause.head)
            surely_runs = clause.keyword in ("try", "finally", "do")
            outputs.append(self._block(clause.body) if surely_runs else self._one_of([clause.body, []]))
        return values.made_from(outputs)

    def _if(self, clauses: list[Clause]) -> Value:
        possible = []
        for clause in clauses:
            holds = clause.keyword == "else" or self._block(clause.head).truth
            if holds is not False:
                possible.append(clause.body)
            if holds:
                return self._one_of(possible)
        return self._one_of([*possible, []])

    def _one_of(self, blocks: list[Script]) -> Value:
        """Walk each block from the same start, and keep only what they all agree on."""
        if len(blocks) == 1:
            return self._block(blocks[0])
        scope, variables = self._scope, self._variables
        scopes, endings, outputs = [], [], []
        for block in blocks:
            scope.forecast.spend(len(variables) // 100)
            self._scope, self._variables = scope.branch(), variables.copy()
            outputs.append(self._block(block))
            scopes.append(self._scope)
            endings.append(self._variables)
        scope.join(scopes)
        for name in {name for ending in endings for name in ending}:
            seen = {ending.get(name, values.made_from()) for ending in endings}
            variables[name] = seen.pop() if len(seen) == 1 else values.made_from(seen)
        self._scope, self._variables = scope, variables
        return values.made_from(outputs)

    def _loop(self, variable: str, items: Value, body: Script) -> Value:
        outputs = []
        if not items.items:  # then the body goes unread
            self._scope.forecast.give_up_on_writes()
        for item in items.each():
            self._variables[variable] = item
            outputs.append(self._block(body))
        return values.joined(outputs)

    def _stage(self, stage: syntax.PipelineElement, piped: Value) -> Value:
        output = self._command(stage.words, piped) if stage.is_command else self._expression(stage.words)
        for redirect in stage.redirects:
            takes_output = redirect.stream in ("", "1", "*")
            content = output if takes_output else values.made_from()
            cmdlets.redirect(self._value(redirect.target), content, self._scope, appends=redirect.appends)
            output = NOTHING if takes_output else output
        return output

    def _command(self, words: list[Node], piped: Value) -> Value:
        first, *rest = words
        if _is_block(first):
            return self._block(first.statements)
        word = self._value(first).text
        if word.lower() in self._functions:
            return self._call_function(self._functions[word.lower()], rest)
        if not (name := names.cmdlet(word, self._platform)):
            return self._program(names.program(word, self._platform), rest, piped)
        arguments = [self._argument(node) for node in rest]
        self._scope.forecast.programs.append((name, *(each.value.text for each in arguments if each.value)))
        blocks = [node.statements for node in rest if _is_block(node)]
        if name == "invoke-expression":
            return self.script(values.joined([piped, *(each.value or NOTHING for each in arguments)]).text)
        if name == "foreach-object" and blocks:
            outputs = [self._loop("_", piped, block) for block in blocks]
            return (
                outputs[0] if process_cmdlets.is_listing(outputs[0]) else values.made_from([piped, *outputs])
            )
        for block in blocks:
            self._loop("_", values.made_from([piped]), block)
        output = cmdlets.run(name, arguments, piped, self._scope)
        if name == "where-object" and process_cmdlets.is_listing(piped):
            return process_filters.where(piped, rest, self._value, self._scope) or output
        return process_cmdlets.run(name, arguments, piped, self._scope) or output

    def _call_function(self, body: Script, arguments: list[Node]) -> Value:
        """Walk a function's body. Its parameters may hide any variable, so none is known inside it."""
        inputs = [self._value(node) for node in arguments]
        outer, self._variables = self._variables, dict(_CONSTANTS)
        output = self._block(body)
        self._variables = outer
        return values.made_from([*inputs, output])

    def _program(self, program: str, nodes: list[Node], piped: Value) -> Value:
        if program.lower() in ("return", "throw", "break", "continue", "param"):
            return values.made_from([self._value(node) for node in nodes])
        argv = [program, *(word for node in nodes for word in self._program_words(node))]
        self._run_program(argv, "".join(f"{item}\n" for item in piped.items), self._scope.subshell())
        listing = placeholders.output(argv, piped.text, self._scope)
        printed = listing or builtins.output(argv, UNKNOWN, self._scope)
        return values.made_from([piped], printed.removesuffix("\n"))

    def _program_words(self, node: Node) -> list[str]:
        """The arguments that a program gets. Outside Windows, PowerShell expands wildcards in a word without quotes."""
        words = list(self._value(node).items)
        if isinstance(node, Array) and all(isinstance(item, Text) and item.spelled for item in node.items):
            return [",".join(words)]
        if isinstance(node, Text) and node.spelled and self._platform != "win32":
            return patterns.expand_glob(words[0].replace("\\", "\\\\"), self._scope)
        return words

    def _argument(self, node: Node) -> Argument:
        if isinstance(node, Parameter):
            return Argument(node.name, self._value(node.value) if node.value else None)
        if isinstance(node, Text) and node.spelled.startswith("@"):  # splatting, which may give any parameter
            return Argument(UNKNOWN, None)
        return Argument("", values.made_from() if _is_block(node) else self._value(node))

    def _expression(self, words: list[Node]) -> Value:
        operands = [self._value(word) for word in words]
        spelled = [word.spelled.lower() if isinstance(word, Text) else "" for word in words]
        if len(words) == 1:
            return operands[0]
        if len(words) == 2 and spelled[0] in ("-not", "!") and operands[1].truth is not None:
            return Value((UNKNOWN,), truth=not operands[1].truth)
        if set(spelled[1::2]) == {"+"} and not any(spelled[::2]) and len(operands[0].items) == 1:
            return self._concatenated(operands[::2])
        return values.made_from(operands)

    def _value(self, node: Node | str) -> Value:
        value = self._evaluate(node)
        self._scope.forecast.spend(1 + len(value.items) // 10)
        return value

    def _evaluate(self, node: Node | str) -> Value:
        match node:
            case str():
                return values.of(node)
            case Text(parts):
                return self._concatenated([self._value(part) for part in parts])
            case Variable(name):
                return self._variable(name)
            case Array(items):
                return values.joined([self._value(item) for item in items])
            case Parameter(name, value):
                return values.of(f"-{name}:{self._value(value).text}" if value else f"-{name}")
            case Bracketed("{" | "@{"):  # the walk does not follow it to where it may be run
                self._scope.forecast.give_up_on_writes()
                return values.made_from()
            case Bracketed():
                return self._block(node.statements)
            case MemberAccess():
                return self._member(node)

    def _concatenated(self, parts: list[Value]) -> Value:
        texts = [part.text for part in parts]
        return values.made_from(
            parts, "".join(texts) if sum(map(len, texts)) <= bounds.COMMAND_CHARACTERS else UNKNOWN
        )

    def _variable(self, name: str) -> Value:
        if name == "pwd" or name.startswith("env:"):
            return values.of(self._scope.value(name.removeprefix("env:").upper()))
        return self._variables.get("_" if name == "psitem" else name, values.made_from())

    def _member(self, member: MemberAccess) -> Value:
        arguments = self._call_arguments(member.arguments) if member.arguments else []
        if isinstance(member.owner, str):
            process = ShellScope(self._first_folder, self._scope.forecast)
            return cmdlets.call_static(member.owner, member.name, arguments, process)
        owner = self._value(member.owner)
        if member.arguments and not _HARMLESS_METHODS.fullmatch(member.name):
            self._scope.forecast.give_up_on_writes()
        if ids := process_cmdlets.member(owner, member.name, self._scope):
            return ids
        if member.name in _PATH_PROPERTIES and all(map(os.path.isabs, owner.items)):
            return owner
        return values.made_from([owner, *arguments])

    def _call_arguments(self, group: Bracketed) -> list[Value]:
        match group.statements:
            case [syntax.Pipeline([syntax.PipelineElement(False, words)])]:
                return [self._expression(argument) for argument in _split_at_commas(words)]
        return [self._block(group.statements)]


def _is_block(node: Node) -> TypeGuard[Bracketed]:
    return isinstance(node, Bracketed) and node.opener == "{"


def _split_at_commas(words: list[Node]) -> list[list[Node]]:
    """A method's arguments. Between its brackets a comma binds loosest, but the parser has bound it tightest."""
    arguments: list[list[Node]] = [[]]
    for word in words:
        first, *others = word.items if isinstance(word, Array) else (word,)
        arguments[-1].append(first)
        arguments += [[other] for other in others]
    return arguments
