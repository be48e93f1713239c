"""Saying so whenever a limit, a full disk or a lack of time leaves dibs protecting less than it should."""

from dibs import limits
from dibs.git.run import GitError
from dibs.hooks.context import Hook
from dibs.text import listing
from dibs.worklog.record.recording import Recording
from dibs.worklog.record.tracking import TrackedCheckout


def report_unsaved(hook: Hook, outcome: Recording) -> None:
    if outcome.failure:
        text = f"New changes are not being recorded, though earlier ones are still guarded: {outcome.failure}"
        hook.report_reduced_protection("storage", text)


def report_out_of_time(hook: Hook) -> None:
    text = (
        f"A check took over {limits.HOOK_SECONDS:g} seconds, so dibs judged by whole files and may not have kept "
        "every one. Committing, or ignoring build output, makes it quicker."
    )
    hook.report_reduced_protection("time", text)


def report_unread_command(hook: Hook) -> None:
    text = (
        "A command was too long, too deeply nested or reached too many files for dibs to read it all, so it was not "
        "fully checked beforehand. What it changes is compared afterwards. Split it to have it checked."
    )
    hook.report_reduced_protection("command", text)


def report_git_failure(hook: Hook, error: GitError) -> None:
    text = f"Claims and locks hold, but discards are judged by whole files and commands' changes go unseen: {error}"
    hook.report_reduced_protection("git", text)


def report_for_checkout(hook: Hook, checkout: TrackedCheckout) -> None:
    report_unsaved(hook, checkout.outcome)
    if checkout.out_of_time:
        report_out_of_time(hook)
    if checkout.bulk:
        text = (
            f"There are over {limits.UNTRACKED_FILES} untracked files in {listing(checkout.bulk)}, so dibs keeps no "
            "versions of those. If they are build output, add them to .gitignore."
        )
        hook.report_reduced_protection("untracked-files", text)
