"""A command that replaces a link, and one that writes through it."""


def test_repointing_a_link_is_no_write_to_its_target(world, agent):
    world.ok("ln -s README.md link && git add -A && git commit -qm link")
    a, b = agent(), agent()
    a.edit("README.md")
    assert b.bash("cp docs/guide.md link").blocked
    assert b.bash("ln -sfn docs/guide.md link").text == ""
    assert "link" in b.shell("dibs diff").stdout
