"""``dibs lesson search`` over 1,000 lessons against a bare interpreter, and its growth to 10,000."""

import itertools
import json
import random
import string
from functools import partial
from pathlib import Path

from benchmarks.timing import DIBS, Row, bare_python, medians, report, repository, run, sealed

WORDS_PER_LESSON = 120
VOCABULARY = 20_000


def lessons(number: int) -> dict[str, str]:
    """Prose-like text: Zipf's law over a large vocabulary, with identifiers and punctuation."""
    chance = random.Random(0)
    words = [
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(VOCABULARY)
    ]
    words[50::20] = [f"`{word}{words[at].title()}`," for at, word in enumerate(words[50::20])]
    words[200:202] = ["webhook", "retries"]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def text(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=length))

    return {
        f".dibs/lessons/lesson-{n}.md": (
            f'---\ntitle: "{text(6)}"\ntags:\n- "{text(1)}"\n- "{text(1)}"\nagent: alice\n'
            f"created: 2026-01-01T12:00:00Z\n---\n\n{text(WORDS_PER_LESSON)}.\n"
        )
        for n in range(number)
    }


def search(root: Path) -> None:
    hits = json.loads(run(root, DIBS, "lesson", "search", "webhook", "retry", "--json"))
    assert len(hits) == 5


def main() -> int:
    with sealed() as scratch:
        small, large = (repository(scratch / str(n), lessons(n)) for n in (1_000, 10_000))
        cases = {"bare": bare_python, "small": partial(search, small), "large": partial(search, large)}
        took = medians(cases, rounds=7)
    return report(
        [
            Row("python -I -S -c pass", took["bare"] * 1000, unit="ms"),
            Row("search of 1,000 lessons / that", took["small"] / took["bare"], 40),
            Row("search of 10,000 / search of 1,000", took["large"] / took["small"], 10),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(main())
