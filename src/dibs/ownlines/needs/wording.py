"""What is said of needs, with the ways on."""

from collections.abc import Iterator, Sequence

from dibs.agents.identity import distinct
from dibs.ownlines import owners
from dibs.ownlines.needs.definitions import Need
from dibs.ownlines.refusals import Refused
from dibs.ownlines.selection import Part
from dibs.ownlines.work import Work
from dibs.store.records import Json
from dibs.text import capped, clip, count, listing, printable, shell_word
from dibs.worklog.storage.revisions import shown

_ROWS = 20


def topic(need: Need) -> str:
    return f"need {need.user.path} {need.definer.path} {need.name}"


def branches_with(work: Work, need: Need) -> list[str]:
    """The applied branches that change the definition's file, unless the definition is in uncommitted lines."""
    blame, line = work.blames_by_path.get(need.definer.path), need.definer.line(need.defined_at)
    if blame and any(each.changed and each.present and each.text == line.text for each in blame.lines):
        return []
    return [each.name for each in work.applied.changing(need.definer.path)]


def refusal(work: Work, needs: Sequence[Need]) -> Refused:
    ways = [
        "To commit just those definitions along with your lines, add `--with-needed`. "
        "`dibs try --with-needed -- COMMAND` tests that first."
    ]
    branches = dict.fromkeys(name for need in needs for name in branches_with(work, need))
    ways += [
        f"To build on {printable(name)} instead: `dibs switch -c NAME --base {shell_word(name)}`."
        for name in list(branches)[:3]
    ]
    authors = distinct(each for need in needs if not branches_with(work, need) for each in need.authors)
    if live := [each for each in authors if work.roll.is_live(each) and not work.is_own(each)]:
        ways.append(
            f"Or ask their author to commit them: `dibs note --to {shell_word(owners.name_of(live[0]))} MESSAGE`. "
            "If they go to a branch, build on it: `dibs switch -c NAME --base BRANCH`."
        )
    ways.append("If your lines can do without them, repeat this command.")
    rows = capped([f"  {_use(each)}, {_whose(work, each)}" for each in needs], _ROWS)
    headline = "Nothing was committed: your lines use definitions that the commit would not have."
    return Refused("\n".join([headline, *rows, *ways]), {"needs": list(map(to_json, needs))})


def lacking(work: Work, needs: Sequence[Need]) -> list[str]:
    rows = [
        f"{_use(each)}, {_whose(work, each)}. That is left out, unless you add `--with-needed`"
        for each in needs
    ]
    return capped(rows, _ROWS)


def before_an_undo(needs: Sequence[Need]) -> str:
    rows = capped(
        [f"  {_use(each)}, in a line by {listing(map(shown, each.users))}" for each in needs], _ROWS
    )
    return "\n".join(["Others' lines use definitions that would go.", *rows])


def undo_refusal(needs: Sequence[Need]) -> Refused:
    user = next((owners.name_of(each) for need in needs for each in need.users), "NAME")
    return Refused(
        f"Nothing was undone. {before_an_undo(needs)}\n"
        "To leave those files as they are, name the other paths. "
        f"To keep the definitions, ask {printable(user)} to run `dibs commit --with-needed` first.\n"
        "If they must go, repeat this command, and their users will be told.",
        {"needs": list(map(to_json, needs))},
    )


def after_an_undo(who: str, need: Need) -> str:
    return f"{who} has undone a definition: your {_use(need)}, which is gone. Write it yourself, or do without it."


def taken_along(parts: Sequence[Part]) -> Iterator[str]:
    for part in parts[:_ROWS]:
        added = [line.text.strip() for line in part.blame.lines if line.present and part.touches(line)]
        first = next(filter(None, added), "")
        what = f"{count(len(added), 'line')} from `{clip(first, 80)}`" if first else "a change"
        authors = listing(map(shown, part.authors))
        yield f"your lines need {what} in {printable(part.blame.path)}, by {authors}; that goes along"
    if more := parts[_ROWS:]:
        yield f"so do changes in {count(len(more), 'more file')}"


def to_json(need: Need) -> Json:
    return {
        "name": ".".join(need.name),
        "kind": need.kind,
        "path": need.definer.path,
        "line": need.defined_at + 1,
        "authors": [owners.name_of(each) for each in need.authors],
        "used_in": need.user.path,
        "used_at": need.line + 1,
        "users": [owners.name_of(each) for each in need.users],
    }


def _use(need: Need) -> str:
    return (
        f"{printable(need.user.path)}:{need.line + 1} uses the {need.kind} {clip('.'.join(need.name), 100)} "
        f"at {printable(need.definer.path)}:{need.defined_at + 1}"
    )


def _whose(work: Work, need: Need) -> str:
    branches = branches_with(work, need)
    return f"by {listing(map(shown, need.authors))}" + (
        f", on the branch {listing(branches)}" if branches else ""
    )
