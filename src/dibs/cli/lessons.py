"""``dibs lesson``: record what was learned, and find it again."""

import sys

from dibs import limits
from dibs.cli.command import JSON, OK, Call, Command, Flag, Group, print_json, warn
from dibs.errors import DibsError
from dibs.lessons import library
from dibs.lessons.folder import LESSON_BYTES
from dibs.lessons.lesson import UNDATED, Lesson, items
from dibs.lessons.search import DEFAULT_LIMIT, search
from dibs.system.console import styled
from dibs.text import clip, listing, printable, printable_lines
from dibs.worklog import lesson_authors
from dibs.workspace import patterns


def add_lesson(call: Call) -> int:
    options = call.options
    lesson = library.add(
        call.workspace.repo.root,
        " ".join(call.operands),
        options.body or _piped_body(),
        tags=items(",".join(options.tags or ())),
        paths=patterns.resolve(
            call.workspace, [each for word in options.paths or () for each in items(word)]
        ),
        agent=call.viewer.name,
    )
    lesson_authors.note_written(call.workspace, call.viewer, lesson.file)
    print(f"{styled('Saved', 'green')} {lesson.file}. Commit it to share it.")
    if lesson.paths:
        print(f"Agents see it when they claim or edit {listing(lesson.paths)}.")
    return OK


def list_lessons(call: Call) -> int:
    lessons = _load(call)
    if call.options.json:
        print_json([lesson.to_json() for lesson in lessons])
        return OK
    for lesson in lessons:
        tags = f"  [{listing(lesson.tags)}]" if lesson.tags else ""
        print(f"{_day(lesson):10}  {_title(lesson)}{tags}")
        print(f"{'':10}  {styled(printable(lesson.file), 'dim')}")
    if not lessons:
        print('No lessons yet. Add one with `dibs lesson add TITLE --body "..."`.')
    return OK


def show_lesson(call: Call) -> int:
    lesson = library.find(call.workspace.repo.root, call.operands[0])
    if call.options.json:
        print_json(lesson.to_json())
        return OK
    print(_title(lesson))
    facts = {
        "tags": ", ".join(lesson.tags),
        "paths": ", ".join(lesson.paths),
        "agent": lesson.agent,
        "created": _day(lesson),
    }
    for name, value in facts.items():
        if value:
            print(styled(f"{name}: {printable(value)}", "dim"))
    print(f"\n{printable_lines(lesson.body)}")
    return OK


def search_lessons(call: Call) -> int:
    try:
        limit = int(call.options.n or DEFAULT_LIMIT)
    except ValueError:
        raise DibsError(f"-n takes a whole number, not {call.options.n[:40]!r}") from None
    hits = search(_load(call), " ".join(call.operands), limit)
    if call.options.json:
        print_json([hit.to_json() for hit in hits])
        return OK
    for hit in hits:
        slug = styled(f"[{printable(hit.lesson.slug)}]", "dim")
        print(f"{hit.score:5.2f}  {_title(hit.lesson)} {slug}\n       {hit.snippet}".rstrip())
    if not hits:
        print("No matches.")
    return OK


def _load(call: Call) -> list[Lesson]:
    found = library.load(call.workspace.repo.root)
    for warning in found.warnings:
        warn(warning)
    return found.lessons


def _piped_body() -> str:
    data = sys.stdin.buffer.read(LESSON_BYTES + 1) if sys.stdin and not sys.stdin.isatty() else b""
    if not data.strip():
        raise DibsError("the lesson's body is empty; pass --body, or pipe it on stdin")
    if len(data) > LESSON_BYTES:
        raise DibsError(f"the body is over {LESSON_BYTES // limits.KB} KB; shorten or split it")
    return data.decode("utf-8-sig", "surrogateescape")  # the library refuses what is not text


def _title(lesson: Lesson) -> str:
    return styled(clip(lesson.title, library.TITLE_LENGTH), "bold")


def _day(lesson: Lesson) -> str:
    return "" if lesson.created == UNDATED else lesson.created.date().isoformat()


COMMANDS = [
    Command(
        "lesson add",
        "Record something that the next agent should not have to rediscover.",
        "dibs lesson add 'Tokens are cached' --body 'Flush after a key change.' --paths src/auth",
        add_lesson,
        "TITLE...",
        (
            Flag("--body", "the lesson, in Markdown (default: read from stdin)", "TEXT"),
            Flag("--tags", "comma-separated tags", "A,B", repeats=True),
            Flag("--paths", "show it to agents that claim or edit these", "GLOB", many=True),
        ),
        group=Group.TELLING,
    ),
    Command(
        "lesson list",
        "List the lessons, newest first.",
        "dibs lesson list",
        list_lessons,
        "",
        (JSON,),
        group=Group.TELLING,
    ),
    Command(
        "lesson show",
        "Print one lesson.",
        "dibs lesson show tokens-are-cached",
        show_lesson,
        "SLUG",
        (JSON,),
        group=Group.TELLING,
    ),
    Command(
        "lesson search",
        "Find lessons by their words, best first.",
        "dibs lesson search token cache",
        search_lessons,
        "QUERY...",
        (Flag("-n", f"show at most this many (default: {DEFAULT_LIMIT})", "N"), JSON),
        group=Group.TELLING,
    ),
]
