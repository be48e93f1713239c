"""diff, commit, undo, merge, try and adopt."""

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import wraps
from pathlib import Path

from dibs.cli.command import (
    FAILED,
    FOLDER,
    HELD,
    JSON,
    OK,
    Call,
    Command,
    Flag,
    Group,
    confirmed,
    print_json,
    warn,
)
from dibs.cli.run import start
from dibs.errors import DibsError
from dibs.ownlines import adopting, merging, patches, undo
from dibs.ownlines.commit import committing
from dibs.ownlines.commit.git_commit import CommitFlags, NotCommitted
from dibs.ownlines.private_tree import trying
from dibs.ownlines.refusals import Refused
from dibs.ownlines.undo import needed_lines
from dibs.ownlines.work import Scope
from dibs.system import child
from dibs.text import printable, printable_lines
from dibs.times import parse_instant

_TRY = "dibs try -- npm test"
_WITH = Flag("--with", "take this agent's lines too, or with `person` the person's", "NAME", repeats=True)
_WITH_NEEDED = Flag("--with-needed", "take along just what your lines need of others', or are entangled with")


def exits_2_if_refused(run: Callable[[Call], int]) -> Callable[[Call], int]:
    @wraps(run)
    def guarded(call: Call) -> int:
        try:
            return run(call)
        except Refused as refusal:
            if getattr(call.options, "json", False):
                print_json({"refused": str(refusal), **refusal.details})
            else:
                print(refusal, file=sys.stderr)
            return HELD

    return guarded


def _scope(call: Call, paths: list[str], by: str | None, since: str | None = None) -> Scope:
    names, with_needed = getattr(call.options, "with") or (), getattr(call.options, "with_needed", False)
    return Scope(paths, by or "", names, parse_instant(since) if since else 0, with_needed)


def _diff(call: Call) -> int:
    branch = call.options.branch or ""
    caller = call.viewer if call.options.by or branch else call.actor
    patch = patches.diff(call.workspace, caller, _scope(call, call.operands, call.options.by), branch)
    if call.options.json:
        print_json(patch.to_json())
    elif call.options.stat:
        print(patch.stat, end="")
    else:
        print_patch(patch)
    for warning in patch.warnings:
        warn(warning)
    if patch.left_out and not call.options.json:
        print(patch.left_out, file=sys.stderr)
    return HELD if patch.left_out else OK


def print_patch(patch: patches.Patch) -> None:
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(patch.data)
    elif patch.data:
        print(printable_lines(patch.text))
    sys.stdout.flush()


def _commit(call: Call) -> int:
    options = call.options
    message, scope = _message(call), _scope(call, call.operands, options.by)
    flags = CommitFlags(options.amend, options.signoff, options.trailer or ())
    try:
        done = committing.commit(call.workspace, call.actor, message, scope, options.branch or "", flags)
    except NotCommitted as error:
        _print_hooks_output(error.output)
        print(f"dibs: {error}", file=sys.stderr)
        return FAILED
    _print_hooks_output(done.output)
    for warning in done.warnings:
        warn(warning)
    if options.json:
        print_json(done.to_json())
    else:
        print(done.describe())
    return OK


def _message(call: Call) -> str | None:
    paragraphs, file = call.options.message, call.options.file
    if file is None:
        return "\n\n".join(paragraphs) if paragraphs else None
    if paragraphs:
        raise DibsError("give the message with -m or with -F, not with both")
    try:
        data = sys.stdin.buffer.read() if file == "-" else Path(call.workspace.cwd, file).read_bytes()
    except OSError as error:
        raise DibsError(f"cannot read the message in {file[:200]!r}: {error.strerror}") from None
    return data.decode("utf-8", "surrogateescape")


def _print_hooks_output(output: str) -> None:
    if output:
        print(printable_lines(output), file=sys.stderr)


def _undo(call: Call) -> int:
    options = call.options
    if not options.mine and not (call.operands and call.operands[0].strip()):
        raise DibsError(
            "say whose lines, as in `dibs undo NAME` or `dibs undo --mine`; `dibs changes` has the names"
        )
    name, *paths = ["", *call.operands] if options.mine else call.operands
    planned = undo.plan(call.workspace, call.actor, _scope(call, paths, name, options.since))
    if not options.json:
        print_patch(planned.patch)
    if options.dry_run or not options.yes:
        for row in needed_lines.warn(call.workspace, call.actor, planned.needs):
            warn(row)
    if options.dry_run or not (options.yes or confirmed("Undo these changes?")):
        if options.json:
            print_json({**planned.patch.to_json(), "left_out": planned.left_out})
        elif planned.left_out:
            print("\n".join(undo.describe_left_out(planned.left_out)))
        return OK
    done = undo.undo(call.workspace, call.actor, planned)
    if options.json:
        print_json(done.to_json())
    else:
        print(printable_lines(done.describe()))
    return HELD if done.left_out else OK


def _merge(call: Call) -> int:
    path = merging.merge(call.workspace, call.actor, call.operands[0])
    if call.options.json:
        print_json({"merged": path})
    else:
        print(merging.describe(path))
    return OK


def _try(call: Call) -> int:
    if call.leading or not call.rest:
        raise DibsError(f"put the command after `--`, as in `{_TRY}`")
    options, scope = call.options, _scope(call, [], call.options.by)
    caller = call.viewer if options.by or options.branch else call.actor
    with trying.prepared(
        call.workspace,
        caller,
        scope,
        call.rest,
        branch=options.branch or "",
        base=options.base,
        keep=options.keep,
    ) as stage:
        for warning in stage.warnings:
            warn(warning)
        os.chdir(stage.cwd)
        os.set_inheritable(stage.lock, True)
        with child.output_as_errors() if options.json else nullcontext():
            code = start(list(stage.command), stage.env)
        os.chdir(call.workspace.repo.root)
        for sentence in (said := stage.finish(code)):
            warn(sentence)
    if options.json:
        print_json({"exit_code": code, "commit": stage.commit, "warnings": [*stage.warnings, *said]})
        sys.stdout.flush()  # a signal may end this process next
    return child.end_like(code)


def _adopt(call: Call) -> int:
    if call.options.unsure:
        done = adopting.adopt_unsure(call.workspace, call.actor, call.operands, call.options.to or "")
    elif call.options.to or not call.operands:
        raise DibsError(
            "say whose lines, as in `dibs adopt NAME`, or which, as in `dibs adopt --unsure PATH`"
        )
    else:
        done = adopting.adopt(call.workspace, call.actor, call.operands[0], call.operands[1:])
    if call.options.json:
        print_json({"paths": done.paths, "authors": done.authors})
    else:
        print(printable(done.describe()))
    return OK


COMMANDS = [
    Command(
        "diff",
        "Show your own uncommitted lines, as a patch that `git apply` takes.",
        "dibs diff src --stat",
        exits_2_if_refused(_diff),
        "[PATH...]",
        (
            Flag("--by", "this agent's lines instead", "NAME"),
            _WITH,
            _WITH_NEEDED,
            Flag(
                "--branch", "all that this branch has committed instead, as its pull request shows", "BRANCH"
            ),
            Flag("--stat", "only count them"),
            FOLDER,
            JSON,
        ),
        group=Group.OWN_WORK,
    ),
    Command(
        "try",
        "Run a command on your branch plus your own lines, and exit as it does.\n"
        "It runs in a copy outside the checkout, with ignored things such as node_modules within reach.\n"
        "DIBS_PORT holds a free port for it.",
        _TRY,
        exits_2_if_refused(_try),
        "-- COMMAND...",
        (
            Flag("--by", "this agent's branch and lines instead", "NAME"),
            _WITH,
            _WITH_NEEDED,
            Flag("--keep", "if the command succeeds, make what it changed yours in the checkout"),
            Flag("--branch", "this branch as it is committed instead", "BRANCH"),
            Flag("--base", "what the branch started from instead: did this fail before?"),
            replace(JSON, help="print JSON, and send the command's own output to standard error"),
        ),
        group=Group.LOOP,
    ),
    Command(
        "commit",
        "Commit your own lines to your branch, and leave everyone else's uncommitted.",
        'dibs commit -m "Fix the login" src/auth',
        exits_2_if_refused(_commit),
        "[PATH...]",
        (
            Flag(
                "--message",
                "the message; each further one is a paragraph",
                "MESSAGE",
                repeats=True,
                short="-m",
            ),
            Flag(
                "--file", "read the message from this file, or with - from standard input", "FILE", short="-F"
            ),
            Flag("--amend", "replace your branch's last commit; with no message, keep its own"),
            Flag("--no-edit", ""),  # typed from habit; dibs never opens an editor
            Flag("--signoff", "add your Signed-off-by line", short="-s"),
            Flag("--trailer", "add this line, as in 'Refs: 12' (git 2.32)", "TRAILER", repeats=True),
            _WITH,
            _WITH_NEEDED,
            Flag("--by", "for a person: commit this agent's lines instead", "NAME"),
            Flag("--branch", "commit to this branch, made if new; an agent then works for it", "BRANCH"),
            FOLDER,
            JSON,
        ),
        group=Group.LOOP,
    ),
    Command(
        "undo",
        "Take one agent's uncommitted lines out, and leave everyone else's.\n"
        "It shows them first, and keeps what it replaces. With --mine, give no NAME.",
        "dibs undo claude-finch-3fa9 src --since 1h",
        exits_2_if_refused(_undo),
        "[NAME] [PATH...]",
        (
            Flag("--mine", "your own lines"),
            _WITH,
            Flag("--since", "only those written after this time, or since this long ago", "TIME"),
            Flag("--dry-run", "only show them"),
            Flag("--yes", "do not ask"),
            FOLDER,
            JSON,
        ),
        group=Group.OWN_WORK,
    ),
    Command(
        "merge",
        "Land your last refused write to a file, merged with what you had not seen.",
        "dibs merge src/app.py",
        exits_2_if_refused(_merge),
        "PATH",
        (JSON,),
        group=Group.OWN_WORK,
    ),
    Command(
        "adopt",
        "Make the lines of an agent that has ended your own, as after /clear or a crash.\n"
        "With --unsure, give no NAME: say that you made the unsure changes at each PATH[:LINE[-LINE]].",
        "dibs adopt claude-finch-3fa9",
        exits_2_if_refused(_adopt),
        "[NAME] [PATH...]",
        (
            Flag("--unsure", "changes of which dibs cannot tell who made them"),
            Flag("--to", "for a person, with --unsure: give them to this agent instead", "NAME"),
            FOLDER,
            JSON,
        ),
        group=Group.OWN_WORK,
    ),
]
