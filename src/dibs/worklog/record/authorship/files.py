"""Who changed a file. What git brought or a call spelled out comes first, and the rest is judged apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.events import WriteKind
from dibs.textdiff import diff, lines, spans
from dibs.worklog.record.authorship import clues, texts
from dibs.worklog.record.authorship.file_changes import FileChange
from dibs.worklog.record.authorship.in_flight import Declaration, InFlight, actors_of
from dibs.worklog.record.authorship.suspects import suspects_of
from dibs.worklog.storage.recorded import Explanation
from dibs.worklog.storage.revisions import ABSENT, PERSON, Cause, Evidence

_CONCLUSIVE = (Evidence.REPLACED, Evidence.GIT, Evidence.FORMATTER)  # whatever else was running


@dataclass(frozen=True)
class ExplainedStep:
    """A part of a change, with its authors."""

    explanation: Explanation
    result: bytes | None = None  # what the file held after it; None for the last step


def explain(change: FileChange, in_flight: InFlight) -> list[ExplainedStep]:
    """The steps of the change, in order. Nearly always there is one."""
    declared = in_flight.declaration(change.file, change.changed_at)
    if declared and change.after == _promised(declared):
        evidence = Evidence.REPLACED if change.after == ABSENT else Evidence.SPELLED_OUT
        own = ExplainedStep(_by(declared.call, evidence, declared))
        return [*_overwritten_unseen(change, in_flight, declared), own]
    if declared and _is_made_by_parallel_edits(change, in_flight, declared.call.actor):
        together = replace(declared, target=replace(declared.target, spans=()))
        return [ExplainedStep(_by(declared.call, Evidence.DECLARED, together))]
    if declared:
        return _with_exact_text(change, in_flight, declared) or _with_commands_text(
            change, in_flight, declared
        )
    if change.by_git:
        return [ExplainedStep(_by_git(change, in_flight))]
    if change.from_git is not None and (text := lines.decode(change.from_git)) is not None:
        brought = ExplainedStep(_by_git(change, in_flight), change.from_git)
        return [brought, *_with_commands_text(change.since(text), in_flight, None)]
    return _with_commands_text(change, in_flight, None)


def after_edit(change: FileChange, in_flight: InFlight, editor: Actor) -> Explanation:
    """Who changed a file just after the editor's tool wrote it, when the host runs hooks such as formatters."""
    if change.holds(texts.adds_no_word):
        return Explanation(Cause.COMMAND, (editor,), evidence=Evidence.LINTER)
    found = _judged(change, in_flight, None)
    return found if found.cause != Cause.OUTSIDE else Explanation(Cause.COMMAND, (editor, PERSON))


def _promised(declared: Declaration) -> str | None:
    """The content id that the call has said the file will have."""
    return ABSENT if declared.target.how == WriteKind.REMOVE else declared.target.expected or None


def _is_made_by_parallel_edits(change: FileChange, in_flight: InFlight, actor: Actor) -> bool:
    """Whether the actor has several edits of the file in flight, and it has changed only where they do.

    Each was announced before the others had written, so none knew what the file would hold.
    """
    own = (call for call in in_flight.calls if call.actor.key == actor.key)
    edits = [target for call in own for target in call.locks.targets if target.key == change.file.key]
    if len(edits) < 2 or change.old is None or change.new is None:
        return False
    replaced = {
        at for target in edits for each in target.spans for at in range(each.line, each.line + each.old_lines)
    }
    return all(
        replaced.issuperset(hunk.old) if hunk.old else replaced & {hunk.old.start - 1, hunk.old.start}
        for hunk in diff.hunks(lines.split(change.old), lines.split(change.new))
    )


def _overwritten_unseen(
    change: FileChange, in_flight: InFlight, declared: Declaration
) -> list[ExplainedStep]:
    """The step, if any, by which the file changed while the write waited for permission. Only the host saw it."""
    report = in_flight.report_of(declared.call)
    if not report or report.replaced is None:
        return []
    old = "" if not declared.target.existed and change.old is None else change.old
    # Hosts give the text without its byte order mark, and may change its line ends.
    if (
        old is None
        or old.removeprefix("\ufeff").splitlines() == report.replaced.removeprefix("\ufeff").splitlines()
    ):
        return []
    suspects = suspects_of(change, in_flight, None)
    saved = _by_one_of(suspects, change, Cause.COMMAND) if suspects else Explanation(Cause.OUTSIDE, (PERSON,))
    return [ExplainedStep(saved, report.replaced.encode(errors="replace"))]


def _with_exact_text(change: FileChange, in_flight: InFlight, declared: Declaration) -> list[ExplainedStep]:
    """The steps, if the call gave its text in full. It may have been denied, or the file may have changed besides."""
    call, report = declared.call, in_flight.report_of(declared.call)
    write = report.write_to(change.place.file) if report and declared.target.expected else None
    if not write or change.old is None or change.new is None:
        return []
    text = spans.replaced(change.old, write.replacements) if write.replacements else write.content
    if text is None:
        return []
    own, rest = _by(call, Evidence.SPELLED_OUT, declared), change.since(text)
    if rest.holds(texts.has_same_words):
        return [ExplainedStep(own)]
    if not texts.went_through(change.old, text, change.new):
        return _with_commands_text(change, in_flight, None)
    written = set(text.splitlines()) - set(change.old.splitlines())
    if not call.running and written - set(change.new.splitlines()):  # a hook may have fixed those lines
        later = [ExplainedStep(after_edit(rest, in_flight, call.actor))]
    else:
        later = _with_commands_text(rest, in_flight, None)
    return [ExplainedStep(own, change.encoded(text)), *later]


def _with_commands_text(
    change: FileChange, in_flight: InFlight, declared: Declaration | None
) -> list[ExplainedStep]:
    """The steps, of which the first may be spelled out in the text of just one actor's command."""
    suspects = [
        call
        for call in suspects_of(change, in_flight, declared)
        if call.running and (not call.is_lingering or clues.points_to_file(call, change, declared))
    ]
    spelled = [
        (call, text) for call in suspects if (text := _spelled_part(change, in_flight, call)) is not None
    ]
    if len(actors_of(call for call, _ in spelled)) == 1:
        call, text = spelled[-1]
        own = _by(call, Evidence.SPELLED_OUT, declared)
        if text == change.new:
            return [ExplainedStep(own)]
        if clues.points_to_file(call, change, declared):
            rest = _judged(change.since(text), in_flight, declared)
            first = [] if rest.is_by(call.actor) else [ExplainedStep(own, change.encoded(text))]
            return [*first, ExplainedStep(rest)]
    return [ExplainedStep(_judged(change, in_flight, declared))]


def _spelled_part(change: FileChange, in_flight: InFlight, call: OpenCall) -> str | None:
    """The old text with those changes that the command spells out. None if it spells out none."""
    if change.new is None or change.old is None:
        return None
    report = in_flight.report_of(call)
    spelling = texts.spelling_of(report.text_besides(change.place.file) if report else call.ticket.command)
    text = "".join(spelling.applied(lines.split(change.old), lines.split(change.new)))
    return None if text == change.old else text


def _judged(change: FileChange, in_flight: InFlight, declared: Declaration | None) -> Explanation:
    """The one actor to whom the evidence points when no other could have, or else all who could."""
    suspects = suspects_of(change, in_flight, declared)
    if not suspects:
        around = in_flight.around(change.file, change.changed_at)
        testing = actors_of(call for call in around if call.reach.waits and not call.is_lingering)
        return Explanation(Cause.OUTSIDE, (PERSON,), evidence=Evidence.NOTHING_RAN, bystanders=testing)
    weighed = ((call, clues.evidence_for(call, change, in_flight, declared)) for call in suspects)
    backed = [(call, evidence) for call, evidence in weighed if evidence]
    conclusive = [
        (call, evidence) for call, evidence in backed if evidence in _CONCLUSIVE or not call.running
    ]
    # A command that was left in the background may have ended long ago, so it is no rival to a running one.
    rivals = [*(call for call in suspects if not call.is_lingering), *(call for call, _ in backed)]
    if len(actors_of(call for call, _ in conclusive)) == 1:
        return _by(*conclusive[-1], declared)
    if backed and len(actors_of(rivals)) == 1:
        return _by(*backed[-1], declared)
    return _by_one_of(suspects, change, Cause.COMMAND)


def _by_git(change: FileChange, in_flight: InFlight) -> Explanation:
    """Who ran the git that changed the file. Its lines keep their authors, so this matters only if work was lost."""
    suspects = suspects_of(change, in_flight, None)
    running = [call for call in suspects if not call.is_lingering]
    foreseen = (
        [call for call in suspects if call.running and change.file.key in call.running.reverts]
        or [call for call in running if call.reach.git_runs]
        or [call for call in running if clues.points_to_file(call, change, None)]
    )
    if len(authors := actors_of(foreseen)) == 1:
        return Explanation(Cause.GIT, authors, head=_head(foreseen[-1], change), evidence=Evidence.GIT)
    return _by_one_of(foreseen or running, change, Cause.GIT)


def _by(call: OpenCall, evidence: Evidence, declared: Declaration | None) -> Explanation:
    target = declared.target if declared and declared.call is call else None
    cause = Cause.COMMAND if call.running or call.ticket.command else Cause.TOOL
    return Explanation(cause, (call.actor,), target, call.running.head if call.running else "", evidence)


def _by_one_of(suspects: Sequence[OpenCall], change: FileChange, cause: Cause) -> Explanation:
    head = _head(suspects[-1], change) if suspects else ""
    return Explanation(cause, (*actors_of(suspects), PERSON), head=head)


def _head(call: OpenCall, change: FileChange) -> str:
    is_here = call.starts_in(change.file.worktree, change.file.worktree_name)
    return call.running.head if call.running and is_here else ""
