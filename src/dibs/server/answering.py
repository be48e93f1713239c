"""From one run of a hook to its answer, in a server or a new process. If this fails, the action goes ahead."""

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from dibs import client, health, hosts, limits
from dibs.agents import actors, callers
from dibs.agents.identity import Actor
from dibs.client.protocol import HookRun, Output
from dibs.errors import StoreUnavailable
from dibs.events import Event, Moment, Verdict
from dibs.hooks import dispatch, pre_commit
from dibs.hosts import Answer, Request, new_worktrees
from dibs.inbox import notified
from dibs.install import agents_md, user_state
from dibs.install.invocation import PROBE, USER_FLAG
from dibs.ownlines.commit import announcement
from dibs.server import call_folders, routing, twin_hooks
from dibs.server.deliveries import verdict_once
from dibs.server.routing import Recipient
from dibs.system import paths
from dibs.text import clip
from dibs.workspace import Workspace


def answer_run(words: Sequence[str], run: HookRun) -> Answer:
    """``words`` are the host's name, or ``pre-commit``, and then the flags."""
    name, *flags = words
    request = Request({}, flags, run.env, run.cwd, delivery=run.delivery)
    is_commit = name == client.COMMIT_HOOK
    try:
        return _answer_commit(request) if is_commit else _answer_host(name, request, run.stdin)
    except Exception as error:
        _record_fault(run.cwd, name, error)
        return Answer(stderr=f"dibs: the commit was not checked: {error}" if is_commit else "")


def output_of(answer: Answer) -> Output:
    stdout, stderr = (
        text.encode("utf-8", "backslashreplace") + b"\n" if text else b""
        for text in (answer.stdout, answer.stderr)
    )
    return Output(answer.code, stdout, stderr)


def respond(name: str, request: Request) -> Answer:
    """Answer a host's payload in that host's own format."""
    sender = hosts.sender_of(name, request)
    if sender != name:
        request = replace(request, flags=[*request.flags, "--as-claude"])
    verdicts = []
    try:
        if event := hosts.event_of(sender, request):
            event = _with_context(event, request)
            verdicts = [_verdict(each, event, request, name) for each in routing.recipients(event)]
    except Exception as error:
        _record_fault(request.cwd, sender, error)
    verdict = Verdict(
        refusal="\n".join(each.refusal for each in verdicts if each.refusal),
        context="\n".join(dict.fromkeys(each.context for each in verdicts if each.context)),
    )
    answer = hosts.load(sender).answer(request, verdict)
    follow_ups = [each.follow_up for each in verdicts if each.follow_up]
    return replace(answer, follow_up=partial(_run_all, follow_ups)) if follow_ups else answer


def _verdict(recipient: Recipient, event: Event, request: Request, name: str) -> Verdict:
    """One repository's verdict, given to the hook of the host ``name``. This never raises."""
    workspace, host = recipient.workspace, event.session.host
    has_user_hooks = USER_FLAG in request.flags or user_state.has_hooks(name)
    work_out = partial(_handle, recipient, event, _value_of("--agent", request.flags), has_user_hooks)
    if has_user_hooks:
        work_out = partial(twin_hooks.verdict_once, workspace.state, event, request, work_out)
    try:
        verdict = verdict_once(workspace.state, request.delivery, work_out)
    except Exception as error:
        _record_fault(workspace.repo.root, host, error)
        return _admit_failure(workspace, event, error)
    if verdict.follow_up:
        return replace(verdict, follow_up=partial(_follow_up, verdict.follow_up, workspace.repo.root, host))
    return verdict


def _run_all(follow_ups: list[Callable[[], None]]) -> None:
    for follow_up in follow_ups:
        follow_up()


def _record_fault(folder: str, host: str, error: Exception) -> None:
    """Leave the error for ``dibs doctor`` in the repository around ``folder``, if that can be done."""
    with suppress(Exception):
        health.note_fault(Workspace.open(folder, lenient=True).state, host, error)


def _with_context(event: Event, request: Request) -> Event:
    """Add what the payload lacks. A relative folder starts at the caller's folder, not at a server's."""
    cwd = event.cwd and paths.absolute(event.cwd, request.cwd)
    return replace(event, cwd=cwd, delivery=request.delivery)


def _handle(recipient: Recipient, event: Event, name: str | None, has_user_hooks: bool) -> Verdict:
    workspace = recipient.workspace
    call_folders.record(event)
    if recipient.is_new and event.moment not in (Moment.START, Moment.END):
        _start_session(workspace, event, name)
    verdict = dispatch.handle(workspace, event, name)
    more = new_worktrees.cover(workspace, event)
    if has_user_hooks and not verdict.refusal and _needs_the_loop(recipient, event):
        more.append(agents_md.LOOP)
    return replace(verdict, context="\n".join([verdict.context or "dibs:", *more])) if more else verdict


def _start_session(workspace: Workspace, event: Event, name: str | None) -> None:
    """A session that enters a repository from outside starts there now, unless it is in another of its worktrees."""
    session = replace(event.session, subagent="")
    if not actors.if_live(workspace.local.snapshot(), callers.of_session(workspace, name, session)):
        dispatch.handle(workspace, Event(Moment.START, session, event.cwd, hears=False), name)


def _needs_the_loop(recipient: Recipient, event: Event) -> bool:
    """Whether to teach the session to work with dibs now. With a user-level install, no AGENTS.md may do so."""
    if not event.hears or not event.session.id or event.session.subagent or event.moment == Moment.IDLE:
        return False
    if recipient.from_outside:
        return bool(notified.untold(recipient.workspace, Actor(session=event.session.id), ["the loop"]))
    return event.moment == Moment.START


def _admit_failure(workspace: Workspace, event: Event, error: Exception) -> Verdict:
    """An agent hears once of each kind of failure, or every time if even that cannot be recorded."""
    if not event.hears or event.moment == Moment.IDLE:
        return Verdict()
    with suppress(Exception):
        actor = Actor(session=event.session.id, subagent=event.session.subagent)
        if not notified.untold(workspace, actor, [f"failure {type(error).__name__}"]):
            return Verdict()
    return Verdict(
        context=f"dibs: its hook failed ({clip(str(error), 200)}), so your calls may be going unchecked. "
        "Tell your user, who can run `dibs doctor`."
    )


def _follow_up(work: Callable[[], None], folder: str, host: str) -> None:
    try:
        work()
    except Exception as error:
        _record_fault(folder, host, error)


def _answer_host(name: str, request: Request, stdin: bytes) -> Answer:
    if len(stdin) > limits.PAYLOAD_BYTES:
        return _answer_oversized(name, request, stdin)
    try:
        payload = json.loads(stdin.decode("utf-8-sig", "surrogateescape"))
        if not isinstance(payload, dict):
            raise TypeError("the payload is not a JSON object")
    except (ValueError, TypeError, RecursionError) as error:
        _record_fault(request.cwd, name, error)
        return hosts.load(name).answer(request, Verdict())
    if token := hosts.text_at(payload, PROBE):
        return Answer(token)
    return respond(name, replace(request, payload=payload))


def _answer_oversized(name: str, request: Request, stdin: bytes) -> Answer:
    """Such a payload is cut off, and only the event's name is read. Where that is a tool's, the agent is told."""
    problem = f"the payload is over the limit of {limits.PAYLOAD_BYTES // limits.MB} MB"
    _record_fault(request.cwd, name, ValueError(problem))
    if not (event := re.search(rb'"hook_event_name": *"(\w*Tool\w*)"', stdin[: limits.MB])):
        return hosts.load(name).answer(request, Verdict())
    verdict = Verdict(context=f"dibs: {problem}, so this call was not checked against others' work.")
    return hosts.load(name).answer(replace(request, payload={"hook_event_name": event[1].decode()}), verdict)


def _answer_commit(request: Request) -> Answer:
    env, flags = dict(request.env), request.flags
    if index := env.get("GIT_INDEX_FILE"):  # git gives it relative to the hook's folder
        env["GIT_INDEX_FILE"] = os.path.join(request.cwd, index)
    own_lines = announcement.announced(env)  # if this is ``dibs commit``, which hides nobody's edits
    workspace = Workspace.open(own_lines.checkout if own_lines else request.cwd, lenient=True, for_hook=True)
    if workspace.settings.is_off:
        return Answer()
    health.note_firing(workspace.state, client.COMMIT_HOOK)
    actor, known = pre_commit.committer(workspace, _value_of("--agent", flags), hosts.sessions_in(env))
    try:
        check = partial(pre_commit.check, workspace, actor, env, request.delivery, known=known)
        verdict = verdict_once(workspace.state, request.delivery, check)
    except StoreUnavailable as error:
        health.note_fault(workspace.state, client.COMMIT_HOOK, error)
        verdict = Verdict(context=f"dibs: claims were not checked: {error}")
    if verdict.refusal:
        return Answer(stderr=verdict.refusal, code=2)
    if not own_lines and (pid := _value_of("--hold", flags)):
        pre_commit.hold_checkout(workspace, actor, int(pid))
    return Answer(stderr=verdict.context)


def _value_of(flag: str, words: Sequence[str]) -> str | None:
    for word, following in zip(words, [*words[1:], None], strict=False):
        name, equals, value = word.partition("=")
        if name in (flag, flag[1:]):
            return value if equals else following
    return None
