from dibs import cli


def test_the_help_opens_with_the_loop_and_lists_each_command_once(world):
    groups = [group.splitlines() for group in world.ok("dibs help").split("\n\n")[2:-1]]
    names = [[row[2:18].strip() for row in rows] for _heading, *rows in groups]
    assert names[0] == ["switch", "try", "commit", "sync"]
    assert sorted(name for group in names for name in group) == sorted(
        each.name for each in cli.all_commands()
    )
