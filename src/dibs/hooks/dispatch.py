"""Where every host's event arrives, whether a server or a new process is answering it."""

from dibs import health
from dibs.agents import actors, callers
from dibs.agents.identity import Actor
from dibs.events import Event, Moment, Verdict
from dibs.hooks import after_tool, before_tool, session, uncontested_edits
from dibs.hooks.context import Hook
from dibs.hooks.notices import briefing, rewinds
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import migration
from dibs.worklog.writer.interrupted import finish_interrupted
from dibs.workspace import Workspace


def handle(workspace: Workspace, event: Event, name: str | None = None) -> Verdict:
    """Answer one event. ``name`` is the agent's name, if the hook's line gives one."""
    uncontested_edits.catch_up(workspace.state)
    actor = callers.of_session(workspace, name, event.session)
    if actor.session:
        health.note_firing(workspace.state, actor.host)
    for problem in workspace.settings_problems:
        health.note_fault(workspace.state, event.session.host, problem)
    migration.migrate(workspace)  # recording would too, but a hook reads logs before it records
    finish_interrupted(workspace)
    if event.moment == Moment.END:
        session.end(workspace, actor, event.home)
        return Verdict()
    # What is uncommitted by now was there before this actor, so it is recorded before the actor is.
    found = session.look_around(workspace, actor) if _may_be_first(workspace, actor, event) else None
    hook = Hook(workspace, event, actors.arrive(workspace, actor, event.moment))
    if event.ends_reply or event.prompt is not None:
        session.end_reply(hook)
    if event.prompt is not None:
        session.begin_turn(hook, event.prompt)
    elif event.read_prompt and not hook.life.task:
        session.note_task(hook, event.read_prompt())
    if actor.subagent and event.session.asks_for_subagents:
        session.end_parents_question(hook)
    with hook.reporting_approximations():
        refusal = _run_steps(hook, found)
    if refusal:
        return Verdict(refusal="dibs: " + "\n".join([refusal, *hook.notices]))
    if actor.session and event.hears:
        rewinds.look(hook)
    lines = briefing.compose(hook)
    return Verdict(context="dibs: " + "\n".join(lines) if lines else "", follow_up=hook.follow_up())


def _run_steps(hook: Hook, found: TrackedCheckout | None) -> str:
    """The refusal, if any."""
    match hook.event.moment:
        case Moment.BEFORE:
            return before_tool.handle(hook)
        case Moment.AFTER:
            after_tool.handle(hook)
        case Moment.START:
            session.start(hook, found)
        case Moment.IDLE:
            session.go_idle(hook)
    return ""


def _may_be_first(workspace: Workspace, actor: Actor, event: Event) -> bool:
    """Whether this may be the actor's first event. Some hosts report a session's first prompt before its start."""
    if event.moment == Moment.PROMPT:
        return actors.life_of(workspace.local.snapshot(), actor) is None
    return event.moment == Moment.START
