import os
import shlex
import socket
import subprocess

import pytest

from dibs.agents import callers
from dibs.dashboard import rows
from dibs.fleet import status
from dibs.processes import ports, servers
from dibs.workspace import Workspace
from tests.support.processes import serve

COMPLAINTS = [
    "Error: listen EADDRINUSE: address already in use :::PORT",
    "[Errno 98] error while attempting to bind on address ('127.0.0.1', PORT): address already in use",
    "Port PORT is in use, trying another one...",
    "listen tcp 127.0.0.1:PORT: bind: address already in use",
    "Bind for 0.0.0.0:PORT failed: port is already allocated",
    "[ERROR] Connection in use: ('127.0.0.1', PORT)",
    "Binding 127.0.0.1:PORT\ncalled `Result::unwrap()` on an `Err` value: Kind(AddrInUse)",
    "Error: Port PORT is not available",
    "Starting server at http://127.0.0.1:PORT/\nError: That port is already in use.",
]


def failing_with(agent, message):
    return agent.bash(f"echo {shlex.quote(message)} >&2; exit 1").text


def test_a_complaint_is_answered_with_the_holder(two):
    for message in COMPLAINTS:
        assert two.spelled("Port PORT is held by NAME (process ID) of ann") in failing_with(
            two.bob, two.spelled(message)
        )


@pytest.mark.parametrize(
    ("command", "output", "meant"),
    [
        ("go run .", "2026/01/02 10:22:53 listen tcp :8080: bind: address already in use", [8080]),
        ("go run .", "2026/01/02 10:22:53 listen tcp :9000: bind: address already in use", []),
        (
            "bin/rails s",
            'binder.rb:22:in `new\': Address already in use - bind(2) for "::1" port 8080',
            [8080],
        ),
        ("nginx", "bind() to [::]:80 failed (98: Address already in use)", [80]),
        ("node a.js", "Error: listen EADDRINUSE 8080", [8080]),
        ("./serve -p 8080", "10:22:53 ERROR [Errno 98] Address already in use", [8080]),
        ("cargo run -- 8080", 'main.rs:22:53: Os { code: 98, message: "Address already in use" }', [8080]),
        (
            "python a.py",
            '    HTTPServer(("", 8080), Handler)\nOSError: [Errno 48] Address already in use',
            [8080],
        ),
        ("python a.py", "10:22:53 OSError: [Errno 98] Address already in use", None),
    ],
)
def test_times_lines_and_codes_are_not_taken_for_the_port(command, output, meant):
    assert ports.meant_by(output.splitlines()[-1:], command, output, {22, 53, 80, 98, 8080}) == meant


def test_if_nothing_tells_the_port_the_agents_servers_are_named(world, two):
    world.put("error.txt", "OSError: [Errno 98] Address already in use\n")
    assert "Port" not in two.bob.bash("cat error.txt").text
    text = two.bob.bash("cat error.txt >&2; exit 1").text
    assert "does not say which port" in text
    assert two.spelled("Port PORT is held by NAME (process ID) of ann") in text


def test_a_real_failure_that_names_no_port_is_answered_with_one_that_works(two):
    bind = "python3 -ISc 'import socket, sys; socket.create_server((\"127.0.0.1\", int(sys.argv[1])))'"
    text = two.bob.bash(f"{bind} {two.server.port}").text
    assert "of ann" in text
    free = text.rpartition("Port ")[2].split()[0]
    assert two.bob.shell(f"{bind} {free}").returncode == 0


def test_the_advice_depends_on_the_holder(world, two):
    message = two.spelled(COMPLAINTS[0])
    assert two.spelled("your own NAME") in failing_with(two.ann, message)
    assert "Ask your user" in failing_with(two.bob, f"port {serve(world).port} is in use")
    two.ann.end()
    assert two.spelled("left running when it ended. To end it: `kill ID`") in failing_with(two.bob, message)
    two.bob.shell(two.spelled("kill ID"))
    two.server.process.wait(20)
    assert "Port" not in failing_with(two.bob, message)


def test_a_process_that_looks_again_sees_servers_come_and_go(world, two):
    def listed():
        return {port for each in servers.find(Workspace.open(str(world.repo))) for port in each.ports}

    assert listed() == listed() == {two.server.port}
    second = serve(world, two.bob)
    assert listed() == {two.server.port, second.port}
    two.server.process.kill()
    two.server.process.wait()
    assert listed() == {second.port}


def test_a_socket_that_outlives_its_holder_is_shown_with_the_next(world, two):
    def hold(listener):
        env = {**os.environ, **two.bob.env}
        return subprocess.Popen(["sleep", "600"], env=env, pass_fds=[listener.fileno()])

    def holder():
        return next(each.pid for each in servers.find(Workspace.open(str(world.repo))) if port in each.ports)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, holders = (
            listener.getsockname()[1],
            {each.pid: each for each in (hold(listener), hold(listener))},
        )
    try:
        with holders.pop(holder()) as first:
            first.kill()
        assert [holder()] == list(holders)
    finally:
        for each in holders.values():
            with each:
                each.kill()


def test_status_and_the_dashboard_show_servers(world, two):
    serve(world)
    assert two.spelled("runs NAME (process ID, port PORT) (yours)") in two.ann.shell("dibs status").stdout
    two.ann.end()
    [server] = world.json("dibs status --json")["servers"]
    assert (server["agent"], server["left"], server["ports"]) == ("ann", True, [two.server.port])
    workspace = Workspace.open(str(world.repo))
    current = status.visit(workspace, callers.of_session(workspace, None, None))
    assert two.spelled("left NAME (process ID, port PORT) running\n    end:    kill ID") in "\n".join(
        current.lines()
    )
    [row] = [row for row in rows.agents(current) if row.key == current.servers[0].owner.key]
    assert row.cells[3].text == two.spelled(":PORT")
    assert two.spelled("end: kill ID") in row.more


def test_each_agent_is_offered_a_steady_port_that_is_free(world):
    def offered(name, how="try"):
        return int(world.sh(f"dibs {how} --agent {name} -- printenv DIBS_PORT").stdout)

    port = offered("ann")
    assert offered("ann", "run docs") == port
    assert {offered("bob"), offered("carol")} != {port}
    with socket.create_server(("127.0.0.1", port)):
        assert offered("ann") != port
    assert offered("ann") == port
