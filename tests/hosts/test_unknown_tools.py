"""A tool that dibs has never heard of is checked if its arguments show what it writes."""

import json
import re

import pytest

from dibs import hosts
from dibs.events import TextReplacement, Write, WriteKind
from dibs.hosts.unknown_tools import writes_of
from dibs.install import Site

PATCH = "*** Begin Patch\n*** Delete File: a\n*** End Patch\n"
DIFF = "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n"
EDIT = Write("a", WriteKind.EDIT, replacements=(TextReplacement("x", "y"),))


@pytest.mark.parametrize(
    ("tool", "arguments", "write"),
    [
        ("fs_write_file", {"path": "a", "content": "x"}, Write("a", WriteKind.REPLACE, "x")),
        ("write_file", {"path": "a", "content": "x", "mode": "append"}, Write("a", WriteKind.MODIFY)),
        ("insert_at", {"filePath": "a", "line": 3, "text": "x"}, Write("a", WriteKind.MODIFY)),
        (
            "EditNotebook",
            {"target_notebook": "a", "old_string": "", "new_string": "y"},
            Write("a", WriteKind.MODIFY),
        ),
        ("swap", {"file_path": "a", "old_str": "x", "new_str": "y"}, EDIT),
        ("edit_file", {"path": "a", "edits": [{"oldText": "x", "newText": "y"}]}, EDIT),
        ("ApplyPatch", PATCH, Write("a", WriteKind.REMOVE)),
        ("ApplyPatch", {"patch": PATCH}, Write("a", WriteKind.REMOVE)),
        ("edit_file", {"path": "a", "edits": [{"oldText": "x", "newText": "y"}], "dryRun": True}, None),
        ("replace_text_in_file", {"pathInProject": "a", "oldText": "x", "newText": "y"}, EDIT),
        ("multi_replace", {"replacements": [{"filePath": "a", "oldString": "x", "newString": "y"}]}, EDIT),
        ("write_files", {"files": [{"path": "a", "content": "x"}]}, Write("a", WriteKind.REPLACE, "x")),
        ("fsWriteFile", {"path": "a", "data": "x"}, Write("a", WriteKind.MODIFY)),
        ("ApplyPatch", {"patch": DIFF}, Write("a", WriteKind.MODIFY)),
        ("ApplyPatch", DIFF.replace("a/a", "/dev/null"), Write("a", WriteKind.MODIFY)),
        ("explain", {"diff": DIFF}, None),
        ("summarize", {"files": [{"path": "a", "content": "x"}]}, None),
        ("run_code", {"filename": "a", "code": "x"}, None),
        ("open_in_editor", {"path": "a", "lines": [1, 2]}, None),
        ("read_file", {"path": "a"}, None),
        ("search_files", {"path": "a", "text": "x"}, None),
        ("grep", {"path": "a", "pattern": "x", "output_mode": "content"}, None),
        ("create_or_update_file", {"owner": "o", "repo": "r", "path": "a", "content": "x"}, None),
        ("add_review_comment", {"pull_number": 1, "path": "a", "body": "x"}, None),
        ("put", {"path": "s3://b/a", "content": "x"}, None),
        ("odd", [1], None),
    ],
)
def test_what_the_arguments_show(tool, arguments, write):
    assert writes_of(tool, arguments) == ((write,) if write else ())


def payload(host, tool, arguments):
    if host in ("opencode", "kilo"):
        return {"input": {"tool": tool, "sessionID": "s"}, "output": {"args": arguments}}
    if host == "cline":
        return {"hookName": "tool_call", "taskId": "s", "tool_call": {"name": tool, "input": arguments}}
    if host == "copilot":
        return {"sessionId": "s", "toolName": tool, "toolArgs": arguments}
    event = "BeforeTool" if host == "gemini" else "PreToolUse"
    return {"hook_event_name": event, "session_id": "s", "tool_name": tool, "tool_input": arguments}


def event_of(host, tool, **arguments):
    return hosts.event_of(host, hosts.Request(payload(host, tool, arguments), [], {}, "/"))


@pytest.mark.parametrize("host", hosts.NAMES)
def test_every_hosts_hook_is_given_such_a_tool_and_reads_it(host):
    [call] = event_of(host, "new_write", path="a", content="x").calls
    assert call.writes == (Write("a", WriteKind.REPLACE, "x"),)
    text = hosts.installer(host).install(Site.of_user(mcp=False), dry_run=True).changes[0].after.data.decode()
    if skipped := re.search("const HARMLESS = /(.*)/", text):
        assert not re.match(skipped[1], "new_write")
    else:
        [groups] = [
            each
            for name, each in json.loads(text)["hooks"].items()
            if re.match("(?i)pretool|beforetool", name)
        ]
        assert any(re.fullmatch(group.get("matcher", ".*"), "new_write") for group in groups)


def test_a_tool_that_writes_nothing_does_not_end_the_commands_beside_it():
    assert event_of("gemini", "new_search", path="a") is None
