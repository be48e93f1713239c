"""BM25 over title, tags and body, computed afresh for each query. There is no index to go stale."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dibs.lessons.lesson import Lesson
from dibs.lessons.terms import Analyzer
from dibs.system.files import Json
from dibs.text import clip

DEFAULT_LIMIT = 5
_TITLE_WEIGHT, _TAG_WEIGHT = 3, 2
_SATURATION, _LENGTH_BIAS = 1.2, 0.75  # BM25's k1 and b
_SNIPPET_LENGTH = 160


@dataclass(frozen=True)
class Hit:
    lesson: Lesson
    score: float
    snippet: str  # printable, and one line

    def to_json(self) -> Json:
        return {"lesson": self.lesson.to_json(), "score": self.score, "snippet": self.snippet}


@dataclass(frozen=True)
class _Tally:
    length: int
    matches: Counter[str]


def search(lessons: Sequence[Lesson], query: str, limit: int = DEFAULT_LIMIT) -> list[Hit]:
    """The lessons that match the query, best first. A limit below 1 means the default."""
    analyzer = Analyzer(query)
    if not analyzer.wanted or not lessons:
        return []
    scores = _scores([_tally(analyzer, lesson) for lesson in lessons])
    best = heapq.nlargest(limit if limit > 0 else DEFAULT_LIMIT, scores, key=scores.__getitem__)
    return [Hit(lessons[at], scores[at], _snippet(analyzer, lessons[at])) for at in best]


def _tally(analyzer: Analyzer, lesson: Lesson) -> _Tally:
    terms = list(analyzer.terms(lesson.body))
    terms += list(analyzer.terms(lesson.title)) * _TITLE_WEIGHT
    terms += list(analyzer.terms(" ".join(lesson.tags))) * _TAG_WEIGHT
    return _Tally(len(terms), Counter(filter(analyzer.wanted.__contains__, terms)))


def _scores(tallies: list[_Tally]) -> dict[int, float]:
    """The BM25 score of each lesson that matches at all, by its position in ``tallies``."""
    usual_length = sum(tally.length for tally in tallies) / len(tallies)
    spread = Counter(term for tally in tallies for term in tally.matches)
    rarity = {term: math.log(1 + (len(tallies) - n + 0.5) / (n + 0.5)) for term, n in spread.items()}

    def score(tally: _Tally) -> float:
        damping = _SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * tally.length / usual_length)
        return sum(rarity[term] * n * (_SATURATION + 1) / (n + damping) for term, n in tally.matches.items())

    return {at: score(tally) for at, tally in enumerate(tallies) if tally.matches}


def _snippet(analyzer: Analyzer, lesson: Lesson) -> str:
    """The line with the most of the query in it, from shortly before its first match."""
    wanted, lines = analyzer.wanted, lesson.body.splitlines() or [""]
    words = max(lines, key=lambda line: len(wanted.intersection(analyzer.terms(line)))).split()
    first = next((at for at, word in enumerate(words) if not wanted.isdisjoint(analyzer.terms(word))), 0)
    if len(" ".join(words[: first + 1])) >= _SNIPPET_LENGTH and first > 5:
        words = ["…", *words[first - 5 :]]
    return clip(" ".join(words), _SNIPPET_LENGTH)
