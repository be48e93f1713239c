from dibs.agents.identity import inside_host
from dibs.events import Session
from dibs.fleet import hints
from dibs.inbox import delivery
from dibs.workspace import Place, Workspace
from tests.support.world import TEXT, TOKEN


def test_a_conflict_found_after_the_answer_is_delivered_once(world):
    (world.worktree() / TOKEN).write_text("theirs\n")
    world.put(TOKEN, "ours\n")
    workspace = Workspace.open(str(world.repo))
    actor = inside_host("", str(world.repo), "", Session("claude", "s"))
    heard = []
    for _ in range(2):
        hints.alert_after_edit(actor, Place(workspace, TOKEN), TEXT.encode())
        heard += delivery.collect(workspace, actor, None)
    assert [line.startswith(f"{TOKEN} will now conflict") for line in heard] == [True]
