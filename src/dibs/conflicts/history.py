"""What was committed on each side since the merge base, for many pairs in two runs of git."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_

from dibs.conflicts.changes import Changes
from dibs.git.run import git, split_z

Pair = tuple[str, str]

_PAIRS_PER_RUN = 200  # keeps the command line within Windows's limit


def since_merge_base(root: str, pairs: Iterable[Pair], env: Mapping[str, str]) -> dict[Pair, Changes]:
    """For each pair of commits, what the first has changed. Unrelated pairs are left out."""
    wanted = set(pairs)
    bases = _merge_bases(root, sorted({_ordered(pair) for pair in wanted}), env)
    spans = {pair: [(pair[0], base) for base in bases[_ordered(pair)]] for pair in wanted}
    diffs = _diffs(root, {span for some in spans.values() for span in some}, env)
    return {pair: reduce(or_, (diffs[span] for span in some)) for pair, some in spans.items() if some}


def _ordered(pair: Pair) -> Pair:
    return min(pair), max(pair)


def _merge_bases(root: str, pairs: list[Pair], env: Mapping[str, str]) -> dict[Pair, list[str]]:
    """The merge bases of each pair. ``rev-parse A...B`` prints both commits, then each base after a caret."""
    bases = {pair: [pair[0]] for pair in pairs if pair[0] == pair[1]}
    apart = [pair for pair in pairs if pair not in bases]
    for start in range(0, len(apart), _PAIRS_PER_RUN):
        batch = apart[start : start + _PAIRS_PER_RUN]
        lines = git(root, "rev-parse", *(f"{a}...{b}" for a, b in batch), env=env).decode().split()[::-1]
        for pair in batch:
            del lines[-2:]
            bases[pair] = []
            while lines and lines[-1].startswith("^"):
                bases[pair].append(lines.pop()[1:])
    return bases


def _diffs(root: str, spans: set[Pair], env: Mapping[str, str]) -> dict[Pair, Changes]:
    """The changes between each commit and its base."""
    diffs = {span: Changes() for span in spans}
    asked = [(commit, base) for commit, base in spans if commit != base]
    if not asked:
        return diffs
    request = "".join(f"{commit} {base}\n" for commit, base in asked).encode()
    flags = ("--stdin", "--always", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
    fields = iter(split_z(git(root, "diff-tree", *flags, stdin=request, env=env)))
    at = -1
    for field in fields:
        if field.startswith(":"):
            diffs[asked[at]].note(next(fields), field[-1])
        else:  # the commit's id, which opens each answer
            at += 1
    return diffs
