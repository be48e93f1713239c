"""The history of a few lines, word by word.

The line history has every version that those lines have had, so this is worked out from it when two authors
meet there, and is never stored. It is a ``LineHistory`` whose "lines" are words.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, compress, groupby, pairwise

from dibs.textdiff import diff, words
from dibs.textdiff.diff import Hunk
from dibs.worklog.blame.line_history import Change, Kind, LineHistory, Mask, Origin, gap_of, placed, spliced
from dibs.worklog.storage.revisions import Cause, Revision

START = 0  # in place of a revision's number: the words that a history starts with
_WAYS_FOLLOWED = 100


@dataclass(frozen=True)
class _Draft:
    """What some lines were after one revision."""

    revision: int
    lines: tuple[int, ...]  # by index in the line history


def of_lines(
    history: LineHistory, span: range, base: Sequence[int], known: Mapping[int, Revision]
) -> tuple[LineHistory, Mask]:
    """The word history of a span of the line history, and which of its words the lines ``base`` have."""
    split = dict(zip(span, words.split_versions(history.texts[span.start : span.stop]), strict=True))
    drafts = [_Draft(START, ()), *_drafts(history, span, known)]
    first = next((at for at, each in enumerate(drafts) if each.lines == tuple(base)), 0)
    start = [word for at in drafts[first].lines for word in split[at]]
    found = LineHistory(start, [Origin((Change(START),))] * len(start))
    for at, (old, new) in enumerate(pairwise(drafts[first:]), first):
        texts, parts = [word for at in new.lines for word in split[at]], _parts(history, split, old, new)
        if any(parts.values()):
            found = _written(found, texts, parts, new.revision, known)
        else:
            same = [found.mask_at(each.revision) for each in drafts[first:at] if each.lines == new.lines]
            found, mask = _located(found, texts, same[-1] if same else _closest(found, texts, known))
            found = found.showing(mask, Change(new.revision))
    if drafts[first].lines == tuple(base):
        return found, found.mask_at(START)
    wanted = [word for at in base for word in split[at]]
    return _located(found, wanted, _closest(found, wanted, known))


def distance(ours: Sequence[str], theirs: Sequence[str]) -> int:
    """How many words two texts differ by, whatever their separators."""
    return diff.distance(
        *([each for each in side if not words.is_separator(each)] for side in (ours, theirs))
    )


def _drafts(history: LineHistory, span: range, known: Mapping[int, Revision]) -> Iterator[_Draft]:
    """Where the forms between two of an author's have been dropped, the first gives way to the last in one step."""
    added, removed = defaultdict[int, set[int]](set), defaultdict[int, set[int]](set)
    for at in span:
        for count, change in enumerate(history.origins[at].changes):
            (removed if count % 2 else added)[change.revision].add(at)
    numbers, lines = sorted({*added, *removed}), set[int]()
    previous: dict[tuple[str, ...], int] = {}
    for number in (each for each in numbers if known[each].cause != Cause.GIT):
        earlier = previous.get(known[number].authors)
        is_reworded = any(history.origins[at].inherited for at in added[number])
        if earlier and is_reworded and not added[earlier] and not removed[number]:
            for_good = {at for at in removed[earlier] if history.origins[at].changes[-1].revision == earlier}
            removed[number], removed[earlier] = for_good, removed[earlier] - for_good
        previous[known[number].authors] = number
    for number in (each for each in numbers if added[each] or removed[each]):
        lines = (lines | added[number]) - removed[number]
        yield _Draft(number, tuple(sorted(lines)))


def _parts(
    history: LineHistory, split: Mapping[int, Sequence[str]], old: _Draft, new: _Draft
) -> dict[Hunk, Kind]:
    """The words of each run of lines that differ, with the kind of that change."""
    had, has, found = set(old.lines), set(new.lines), {}
    i = j = 0
    for is_common, group in groupby(sorted(had | has), lambda at: at in had and at in has):
        lines = list(group)
        old_stop, new_stop = (
            at + sum(len(split[each]) for each in lines if each in side) for at, side in ((i, had), (j, has))
        )
        if not is_common:
            changes = chain.from_iterable(history.origins[at].changes for at in lines)
            kinds = {each.kind for each in changes if old.revision < each.revision <= new.revision}
            found[Hunk(range(i, old_stop), range(j, new_stop))] = min(kinds - {Kind.GIT}, default=Kind.GIT)
        i, j = old_stop, new_stop
    return found


def _written(
    history: LineHistory,
    new: Sequence[str],
    parts: Mapping[Hunk, Kind],
    number: int,
    known: Mapping[int, Revision],
) -> LineHistory:
    def neighbour(origin: Origin) -> int:
        wrote = next((each for each in origin.additions if each.kind == Kind.TEXT), None)
        return hash(wrote) if wrote and known[wrote.revision].authors != known[number].authors else 0

    by_run = chain.from_iterable([neighbour(origin)] * len(span) for origin, span in history.runs)
    hunks = words.differences(history.lines, new, list(parts), list(compress(by_run, history.present)))
    length = len(history.lines)
    texts_before, layout_before = (_words_before(parts, kind, length) for kind in (Kind.TEXT, Kind.LAYOUT))
    origins, new_texts, new_origins = list(history.origins), {}, {}
    for count, (hunk, place) in enumerate(_with_places(history, new, hunks), 1):
        touches_text, touches_layout = (
            each[hunk.old.stop + 1] > each[hunk.old.start] for each in (texts_before, layout_before)
        )
        # A hunk may have slid out of its lines, along equal spacing.
        has_a_name = any(
            map(
                words.is_name,
                (*history.lines[hunk.old.start : hunk.old.stop], *new[hunk.new.start : hunk.new.stop]),
            )
        )
        may_be_text = touches_text or (texts_before[-1] and has_a_name and not touches_layout)
        change = Change(number, count, Kind.LAYOUT if layout_before[-1] and not may_be_text else Kind.TEXT)
        removed, made = history.positions[hunk.old.start : hunk.old.stop], dict[int, Origin]()
        for at in removed:
            origins[at] = made.get(id(origins[at])) or made.setdefault(
                id(origins[at]), origins[at].after(change)
            )
        new_texts[place] = list(new[hunk.new.start : hunk.new.stop])
        new_origins[place] = [Origin((change,))] * len(hunk.new)
    return replace(history, texts=spliced(history.texts, new_texts), origins=spliced(origins, new_origins))


def _words_before(parts: Mapping[Hunk, Kind], kind: Kind, length: int) -> list[int]:
    """For each old word, how many before it are in parts of this kind, or just after one."""
    is_in = [False] * (length + 1)
    for part in (part for part in parts if parts[part] == kind):
        is_in[part.old.start : part.old.stop + 1] = [True] * (len(part.old) + 1)
    return list(accumulate(is_in, initial=0))


def _with_places(
    history: LineHistory, new: Sequence[str], hunks: Sequence[Hunk]
) -> Iterator[tuple[Hunk, int]]:
    """Each hunk, and the index at which its new words go. It takes in a space that would keep them from there."""
    old, positions, length = history.lines, history.positions, len(history.texts)
    for at, hunk in enumerate(hunks):
        gap = gap_of(hunk.old, positions, length)
        usual = positions[hunk.old[-1]] + 1 if hunk.old else _place_in(history, gap)
        if not all(words.is_space(old[each]) for each in hunk.old):
            yield hunk, usual
            continue
        # The words that lie between two hunks may be taken in by either, so one must stay.
        floor = hunks[at - 1].old.stop + 2 if at else 0
        ceiling = hunks[at + 1].old.start - 2 if at + 1 < len(hunks) else len(old)
        up = hunk.old.start > floor and old[hunk.old.start - 1] == " "
        down = hunk.old.stop < ceiling and old[hunk.old.stop] == " "
        wide = Hunk(*(range(side.start - up, side.stop + down) for side in (hunk.old, hunk.new)))
        place = _place_among_items(history, gap_of(wide.old, positions, length), new, wide.new)
        if place is None:
            yield hunk, usual
        else:
            yield hunk if gap.start <= place <= gap.stop else wide, place


def _place_in(history: LineHistory, gap: range) -> int:
    """A new line goes after the deleted words that the line above it has replaced."""
    if not gap or not gap.start or not history.texts[gap.start - 1].endswith("\n"):
        return gap.start
    above: set[int] = set()
    for at in reversed(range(gap.start - 1)):
        if history.present[at] and history.texts[at].endswith("\n"):
            break
        above.update(each.revision for each in history.origins[at].changes if each.kind)
    is_replaced = all((removal := history.origins[at].removal) and removal.revision in above for at in gap)
    return gap.stop if is_replaced and history.texts[gap.stop - 1].endswith("\n") else gap.start


def _place_among_items(history: LineHistory, gap: range, new: Sequence[str], span: range) -> int | None:
    """Where new words go among deleted ones, so that no item of a list is split. None if that is not at stake."""

    def visible(texts: Sequence[str], places: Iterable[int]) -> str:
        return next((texts[at] for at in places if not words.is_space(texts[at])), "")

    if not (first_deleted := visible(history.texts, gap)):
        return None
    commas, depth = [], 0
    for at in gap:
        depth += (history.texts[at] in words.OPENERS) - (history.texts[at] in words.CLOSERS)
        if history.texts[at] == "," and not depth:
            commas.append(at)
    first, last = visible(new, span), visible(new, reversed(span))
    before, after = visible(new, reversed(range(span.start))), visible(new, range(span.stop, len(new)))
    starts_an_item, ends_an_item = before in ("", ",", *words.OPENERS), after in ("", ",", *words.CLOSERS)
    if first == "," or (not first and after in words.CLOSERS and not commas):
        # These follow all of the item before them.
        return commas[0] if commas else None if depth else gap.stop
    if first and first_deleted == ",":  # a new end for the item before
        return gap.start if ends_an_item else None
    if not first or not starts_an_item or ends_an_item:
        return None
    if last == ",":  # whole items, which precede all of the next
        return gap.start if not commas and not depth else None
    if not commas:
        return None
    rest = range(commas[-1] + 1, gap.stop)  # a new start for the next item
    return next((at for at in rest if not words.is_space(history.texts[at])), gap.stop)


def _located(history: LineHistory, wanted: Sequence[str], likely: Mask) -> tuple[LineHistory, Mask]:
    """Like ``line_history.locate``, but the separators, which all look alike, are fitted in last."""
    texts, mask = history.texts, [False] * len(likely)
    ours = [at for at, text in enumerate(texts) if likely[at] and not words.is_separator(text)]
    theirs = [at for at, text in enumerate(wanted) if not words.is_separator(text)]
    matched = diff.matches([texts[at] for at in ours], [wanted[at] for at in theirs])
    anchors = [(-1, -1), *((ours[i], theirs[j]) for i, j in matched.items()), (len(texts), len(wanted))]
    unknown = defaultdict(list)
    for (i, j), (next_i, next_j) in pairwise(anchors):
        gap, some = (
            [at for at in range(i + 1, next_i) if words.is_separator(texts[at])],
            wanted[j + 1 : next_j],
        )
        sides = ([at for at in gap if side[at]] for side in (history.present, likely))
        if exact := next((each for each in sides if [texts[at] for at in each] == some), None):
            found = [(at, True, "") for at in exact]
        else:
            found = list(placed(some, texts, [at for at in gap if history.present[at] or likely[at]], i + 1))
        for at, is_known, text in found:
            if is_known:
                mask[at] = True
            else:
                unknown[at].append(text)
        if next_i < len(mask):
            mask[next_i] = True
    return history.with_unknown(unknown, mask)


def _spelled_by_whole_changes(history: LineHistory, wanted: Sequence[str]) -> Mask | None:
    """The runs of words that together are the wanted text, but for separators, as after a commit by words.

    Of several ways, it takes the one that is closest to the file as it is.
    """
    goal = [each for each in wanted if not words.is_separator(each)]
    ways: dict[int, tuple[int, int]] = {
        0: (0, 0)
    }  # by length so far: how many runs differ, and a bit for each taken
    for number, (origin, span) in enumerate(history.runs):
        run = [each for each in history.texts[span.start : span.stop] if not words.is_separator(each)]
        is_optional = not run or len(origin.changes) != 1 or origin.changes[0].kind != Kind.GIT
        longer = (
            {at: (cost + origin.present, taken) for at, (cost, taken) in ways.items()} if is_optional else {}
        )
        for at, (cost, taken) in ways.items():
            if goal[at : at + len(run)] == run:
                way = cost + (not origin.present), taken | 1 << number
                longer[at + len(run)] = min(way, longer.get(at + len(run), way))
        ways = dict(sorted(longer.items())[-_WAYS_FOLLOWED:])
    if len(goal) not in ways:
        return None
    taken = ways[len(goal)][1]
    return [
        has
        for number, (_, span) in enumerate(history.runs)
        for has in [bool(taken >> number & 1)] * len(span)
    ]


def _closest(history: LineHistory, wanted: Sequence[str], known: Mapping[int, Revision]) -> Mask:
    """A version that git has changed is most likely what each author had written up to some revision."""
    if exact := _spelled_by_whole_changes(history, wanted):
        return exact
    numbers = sorted({each.revision for origin, _ in history.runs for each in origin.changes})
    # A needed import is committed without the others that were typed with it.
    either = history.mask(lambda origin: origin.present or origin.present_at(min(numbers, default=START)))
    rest = compress(history.texts, either)
    if all(word in rest for word in wanted if not words.is_separator(word)):
        return either
    by_authors = defaultdict(list)
    for number in numbers:
        by_authors[known[number].authors if number != START else ()].append(number)

    def mask_with(taken: Collection[int]) -> Mask:
        def has(origin: Origin) -> bool:
            first, *later = (each.revision in taken for each in origin.changes or [Change(-1)])
            return first and sum(later) % 2 == 0

        return history.mask(has)

    def distance_with(taken: Collection[int]) -> int:
        return distance(list(compress(history.texts, mask_with(taken))), wanted)

    taken = min(({*numbers[:count]} for count in range(len(numbers), -1, -1)), key=distance_with)
    for own in by_authors.values():
        choices = (taken.difference(own).union(own[:count]) for count in range(len(own) + 1))
        taken = min(choices, key=distance_with)
    return mask_with(taken)
