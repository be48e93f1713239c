"""What a query finds, and in which order."""

import math

import pytest
import snowballstemmer
from hypothesis import example, given
from hypothesis import strategies as st

from dibs.lessons.lesson import Lesson
from dibs.lessons.search import search

BODIES = {
    "code": "rateLimiter panics before auth_guard in HTTPServer; see sha256, OAuth2 and the URLs.",
    "stems": "Webhooks are retried.",
    "accents": "La migración de Łódź, Straße und Ærø.",
    "chinese": "数据库迁移之前必须释放锁文件。",
    "other chinese": "文档在Redis里。",
    "japanese": "デプロイの前に鍵を更新する。",
    "hindi": "डेटाबेस बंद करें",
    "korean": "데이터베이스를 닫으세요",
}
LESSONS = [Lesson(slug, "", body) for slug, body in BODIES.items()]


def found(query, lessons=LESSONS, limit=5):
    return [hit.lesson.slug for hit in search(lessons, query, limit)]


@pytest.mark.parametrize(
    ("slug", "queries"),
    [
        ("code", "limiter|ratelimiter|RATE_LIMITER|guard|authGuard|http|server|sha|SHA256|url|oauth"),
        ("stems", "webhook|retry|retrying"),
        ("accents", "migracion|MIGRACIO\u0301N|lodz|strasse|aero"),
        ("chinese", "锁文件|锁|迁移|数据库"),
        ("other chinese", "redis|ＲＥＤＩＳ"),
        ("japanese", "デプロイ|ﾃﾞﾌﾟﾛｲ|鍵|鍵が|更新"),
        ("hindi", "डेटाबेस"),
        ("korean", "데이터베이스"),
    ],
)
def test_a_query_finds_its_lesson_and_no_other(slug, queries):
    for query in queries.split("|"):
        assert found(query) == [slug], query


@given(st.from_regex(r"[a-z]{1,4}(s|ies|ied|ing|ying|ed|eed|ly|ness|ation)?", fullmatch=True))
@example("dying")
@example("yyed")
def test_a_stem_begins_like_its_word_which_search_relies_on(word):
    assert snowballstemmer.stemmer("english").stemWord(word)[0] == word[0]


@pytest.mark.parametrize("query", ["", "?!", "___", "absent", "を", ".*"])
def test_nothing_matches(query):
    assert found(query) == []


def test_title_outranks_tags_which_outrank_body():
    lessons = [
        Lesson("body", "x", "cache", ("x",)),
        Lesson("tags", "x", "x", ("cache",)),
        Lesson("title", "cache", "x", ("x",)),
    ]
    assert found("cache", lessons) == found("cache", lessons, limit=0) == ["title", "tags", "body"]
    assert found("cache", lessons, limit=1) == ["title"]


def test_the_score_is_bm25():
    (hit,) = search([Lesson("a", "cache", "cache key"), Lesson("b", "other", "")], "cache")
    assert hit.score == pytest.approx(math.log(2) * 4 * 2.2 / (4 + 1.2 * (0.25 + 0.75 * 5 / 4)))


def test_the_snippet_shows_the_match():
    (hit,) = search([Lesson("a", "T", "First line.\n" + "filler " * 80 + "\x1b[2J retried here")], "retry")
    assert hit.snippet.endswith("[2J retried here")
    assert hit.snippet.isprintable()
