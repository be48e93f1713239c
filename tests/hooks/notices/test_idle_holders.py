"""Claims and work of an agent whose turn is over."""

from tests.support.branches import advice, news, run
from tests.support.world import TOKEN


def test_each_refusal_says_when_the_holder_is_idle(world, agent):
    holder, other = agent(), agent()
    run(holder, "dibs claim README.md")
    holder.edit("README.md")

    def refusals():
        hooks = [other.edit("README.md", "one", "1").text, other.bash("git reset --hard").text]
        return [*hooks, world.exits(2, "dibs claim README.md --agent bob")]

    assert not any("idle" in text for text in refusals())
    assert holder.event("Stop").text == ""
    assert all("has been idle" in text for text in refusals())
    news(holder)
    assert "idle" not in other.edit("README.md", "one", "1").text


def test_a_claim_on_committed_work_is_recalled_once_and_only_that_one(world, agent):
    holder, other = agent(), agent()
    run(holder, "dibs claim README.md && dibs claim src && dibs claim docs")
    holder.edit("README.md")
    holder.edit(TOKEN)
    run(holder, "git commit -qam done")
    holder.edit(TOKEN, "one", "1")
    reminder = holder.event("Stop").text
    assert "README.md" in reminder
    assert holder.event("Stop").text == ""
    run(holder, advice(reminder, "dibs release"))
    assert [other.edit(name, "three", "3").blocked for name in ("README.md", TOKEN, "docs/guide.md")] == [
        False,
        True,
        True,
    ]


def test_a_holder_is_not_urged_to_release_what_it_has_released(world, agent):
    holder, other = agent(), agent()
    run(holder, "dibs claim README.md")
    _, call = holder.begin("Bash", command="dibs release")
    assert other.edit("README.md").blocked
    world.ok("dibs release", **holder.env)
    assert holder.finish(call) == ""
