"""What a command would end. These commands are parsed and never run; only those that list processes are."""

import shutil

import pytest

from dibs.events import Dialect
from dibs.processes import matching
from dibs.processes.table import ProcessTable
from dibs.shell.command import parse
from tests.support.suites import require

LISTING = [
    "pgrep -f WORD",
    "pgrep NAME",
    "pgrep -x NAME",
    "pgrep -fi 'TIME.*WORD$'",
    "pgrep -f 'nothing-like-WORD|WORD'",
    "pgrep -f '[[:space:]]WORD\\>'",
    "pgrep -nf WORD",
    "pgrep -af WORD | cut -d' ' -f1",
    "pidof NAME",
    "lsof -ti :PORT",
    "lsof -t -i:PORT -sTCP:LISTEN",
    "lsof -ti tcp:1,PORT 2>/dev/null || true",
    "lsof -nP -i :PORT | grep LISTEN | awk '{print $2}' | sort -u",
    "lsof -i :PORT | awk 'NR>1 {print $2}'",
    "lsof -i :PORT | tail -n +2 | tr -s ' ' | cut -d ' ' -f 2",
    "fuser PORT/tcp 2>/dev/null",
    "ps auxww | grep WORD | grep -v grep | awk '{print $2}' | head -1",
    "ps -efww | awk '/WORD/ && !/awk/ {print $2}'",
    "ps -eo pid,comm | grep -w 'NAME\\|nothing-like-WORD' | awk '{print $1}'",
    "ps -C NAME -o pid=",
    "ps -u $(id -un) -o pid,comm | grep NAME | awk '{print $1}'",
    "pgrep -d ' ' -f WORD",
    "command pgrep -f WORD | grep -v $$",
    "env LC_ALL=C lsof -i :PORT | sed 1d | awk '{print $2}'",
    "lsof -i :PORT | sed -n 2p | awk '{print $2}'",
    r"ss -tanp | grep :PORT | sed -E 's/.*pid=([0-9]+).*/\1/'",
    r"ss -ltnp | sed -n 's/.*NAME.,pid=\([0-9]*\).*/\1/p'",
    "ss -ltnp | grep :PORT | grep -oP 'pid=\\K\\d+'",
    "netstat -tlnp | grep ':PORT ' | awk '{print $7}' | cut -d/ -f1",
]
LISTING_NOTHING = [
    "pgrep WORD",
    "pgrep -x -f WORD",
    "pgrep -f 'WORD-more'",
    "pgrep -u nobody -f WORD",
    "pgrep -P 1 -f WORD",
    "lsof -ti udp:PORT",
    "lsof -ti :PORT | sed 1d",
    "ps -u nobody | grep NAME | awk '{print $1}'",
    "ps auxww | grep WORD | grep -v NAME | grep -v grep | awk '{print $2}'",
]
ENDING = [
    "pkill -f WORD",
    "sudo pkill -9 -f WORD || true",
    "pkill --signal TERM -u $USER NAME",
    "pkill -F server.pid",
    "killall -KILL NAME",
    "killall -r '^NAME'",
    "kill ID",
    "kill -s TERM -- ID",
    "/bin/kill -9 ID",
    "kill `pgrep -f WORD`",
    "kill $(cat server.pid)",
    'pid=$(lsof -ti:PORT); if [ -n "$pid" ]; then kill -9 "$pid"; fi',
    "for p in $(pgrep -f WORD); do kill $p; done",
    "for port in 1 PORT; do lsof -ti:$port | xargs -r kill -9; done",
    "pgrep -f WORD | while read -r p; do kill $p; done",
    "pgrep -f WORD | xargs -I{} sudo kill {}",
    "pgrep -f WORD | xargs -J % kill %",
    "pgrep -f WORD | xargs -t -L 1 kill",
    "xargs kill < server.pid",
    "kill $(< server.pid)",
    "kill $(sudo -n timeout 5 lsof -ti:PORT)",
    "while read p; do kill $p; done < <(pgrep -f WORD)",
    'while IFS= read -r p; do kill $p; done <<< "$(lsof -ti:PORT)"',
    'mapfile -t ids < <(pgrep -f WORD); kill "${ids[@]}"',
    "ps aux | rg 'WORD|nothing-like-WORD' | awk '{print $2}' | xargs kill",
    "pkill -c -f WORD",
    "yarn kill-port PORT",
    "./node_modules/.bin/kill-port PORT --graceful",
    "cmd //c 'taskkill /F /PID ID'",
    "bash -c 'pkill -f WORD'",
    "fuser -k PORT/tcp",
    "fuser -k -TERM -n tcp PORT",
    "npx -y kill-port@2 1 PORT",
    "pnpm dlx kill-port --port 1,PORT",
    "npm run dev",
    "npm start",
    "make restart",
    "cd src && make -C .. stop",
    "cd src && npm run dev --prefix ..",
    "sh stop.sh",
    "dibs try -- sh -c 'fuser -k PORT/tcp; ./serve'",
    "dibs try --keep -- kill $(pgrep -f WORD)",
    "taskkill //F //IM NAME.exe",
    "taskkill /PID ID /T",
    "taskkill /f /fi 'IMAGENAME eq NAME*'",
]
ENDING_NOTHING = [
    "kill -0 ID",
    "kill -s 0 ID",
    "kill -CONT ID",
    "kill -l ID",
    "kill %1 $! $unknown",
    "pkill -0 -f WORD",
    "pkill -f",
    'pkill -f "$unknown"',
    "pkill -t pts/9 -f WORD",
    "pkill -f '(WORD'",
    "pkill -f '(.*)*WORD!'",
    "killall WORD",
    "fuser PORT/tcp",
    "pgrep -f WORD",
    "echo pkill -f WORD",
    "git commit -m 'kill ID'",
    "docker exec box pkill -f WORD",
    "false && pkill -f WORD",
    "./serve & echo $! > server.pid; kill $(cat server.pid)",
    "pgrep -f WORD | ./choose | xargs kill",
    "kill 9999999999",
    "kill $$",
    "sh control.sh status",
    "make README.md",
    "make -n stop",
    "bash -n stop.sh",
    "pnpm -C docs dev",
    "pnpm --filter web dev",
    "pnpm -r run dev",
    "npm run dev -w web",
    "npm start --workspace=web",
    "dibs try -- pgrep -f WORD",
    "kill $(pgrep -c -f WORD)",
    "kill $(pgrep -f WORD | grep -v $unknown)",
    "kill $(command -v pgrep)",
    "wc -l < <(pgrep -f WORD); read p < other; kill $p",
    "p=ID; IFS= read -r p < other; kill $p",
    "cmd /c",
    "fuser -k",
    "fuser -k PORT",
    "fuser -k $unknown",
]
SCRIPTS = {
    "package.json": '{"scripts": {"dev": "kill-port PORT && vite", "prestart": "pkill NAME", "start": "vite"}}',
    "Makefile": "restart: stop\n\t./serve\nstop:\n\t-pkill -f WORD\nREADME.md: docs\n\tpkill -f WORD\n",
    "stop.sh": "#!/bin/sh\nset -e\npkill -f WORD || true\necho stopped\n",
    "control.sh": '[ "$1" = stop ] || exit\npkill -f WORD\n',
}
POWERSHELL = [
    "Stop-Process -Id ID -Force",
    "Stop-Process -Name NAME",
    "Get-Process NAME* -ErrorAction SilentlyContinue | Stop-Process",
    "Stop-Process -Id (Get-NetTCPConnection -LocalPort PORT).OwningProcess",
    "Get-Process -Id (Get-NetTCPConnection -LocalPort PORT -State Listen).OwningProcess | spps",
    "Get-NetTCPConnection -LocalPort PORT | % { Stop-Process -Id $_.OwningProcess }",
    "$p = Get-NetTCPConnection -LocalPort PORT | select -ExpandProperty OwningProcess -Unique; Stop-Process $p",
    "(Get-Process NAME).Kill()",
    "taskkill /F /PID ID",
    "Get-Process | Where-Object { $_.ProcessName -eq 'NAME' } | Stop-Process -Force",
    "Get-Process | where Name -like '*NAME*' | Stop-Process",
    "gps | ? -Property Id -In -Value ID,0 | % { $_.Kill() }",
    "$w = 'WORD'; Get-Process | ? { $_.CommandLine -match $w -and $_.Id -ne $pid } | Stop-Process",
    "Get-Process | ? { ($_.Name -eq 'WORD') -or ($PSItem.Name -eq 'NAME') } | ? Path -like *PYTHON* | spps",
    "Get-NetTCPConnection | ? { $_.LocalPort -eq PORT -and $_.State -eq 'Listen' } | % { spps $_.OwningProcess }",
]
POWERSHELL_NOTHING = [
    "Stop-Process -Name NAME -WhatIf",
    "Get-Process NAME",
    "Get-Process NAME | Where-Object { $_.CPU -gt 100 } | Stop-Process",
    "Get-Process NAME | Where-Object { $_.Id -eq ID -and $_.CPU -gt 100 } | Stop-Process",
    "Get-Process NAME | Where-Object { $_.Id -ne ID } | Stop-Process",
    "Get-Process NAME | Where-Object { $_.Name -notlike $unknown } | Stop-Process",
    "Get-Process NAME | Where-Object CommandLine -NotMatch WORD | Stop-Process",
    "Get-Process NAME | ? { $_.Id -eq ID -or $_.Id -eq 0 -and $_.Name -eq 'WORD' } | Stop-Process",
    "Get-Process NAME | ? { $_.Id -eq ID -and } | Stop-Process",
    "Get-Process | Where-Object Name -eq NAME",
]


def ended_by(command, world, dialect=Dialect.BASH):
    return [
        each.pid for each in matching.ended_by(parse(command, str(world.repo), dialect).kills, ProcessTable())
    ]


@pytest.mark.parametrize(
    ("dialect", "ending", "harmless"),
    [
        (Dialect.BASH, ENDING, ENDING_NOTHING),
        (
            Dialect.BASH,
            [f"kill $({each})" for each in LISTING],
            [f"kill $({each})" for each in LISTING_NOTHING],
        ),
        (Dialect.POWERSHELL, POWERSHELL, POWERSHELL_NOTHING),
    ],
)
def test_what_would_end_is_foreseen(world, two, dialect, ending, harmless):
    world.put("server.pid", f"{two.server.pid}\n")
    for name, text in SCRIPTS.items():
        world.put(name, two.spelled(text))
    assert [each for each in ending if ended_by(two.spelled(each), world, dialect) != [two.server.pid]] == []
    assert [each for each in harmless if ended_by(two.spelled(each), world, dialect)] == []
    assert two.server.process.poll() is None


@pytest.fixture
def user(world):
    """A process that works in ``run``, and has ``run/app.db`` open."""
    world.put("run/app.db", "")
    world.ok("ln -s run/app.db link")
    started = world.start("sh -c 'echo up; exec sleep 600' < app.db", world.repo / "run")
    started.stdout.readline()
    return started


def test_the_users_of_a_file_are_foreseen(world, two, user):
    for command in ("fuser -k run/app.db", "fuser -k -9 link", "fuser -k run", "kill $(lsof -t run/app.db)"):
        assert ended_by(command, world) == [user.pid], command
    assert set(ended_by(two.spelled("fuser -k link PORT/tcp"), world)) == {user.pid, two.server.pid}
    for command in ("fuser run/app.db", "fuser -k README.md"):
        assert ended_by(command, world) == [], command


def test_the_users_of_a_file_system_are_foreseen(world, user):
    table = ProcessTable()
    table.everything = [table.get(user.pid)]
    expected = {
        "fuser -km README.md": True,
        "fuser -k -9 -m .": True,
        "kill $(fuser -c .)": True,
        "fuser -m .": False,
        "fuser -km /dev": False,
        "fuser -km missing": False,
        "fuser -kMm run": False,
    }
    kills = {command: parse(command, str(world.repo)).kills for command in expected}
    assert {command: bool(matching.ended_by(each, table)) for command, each in kills.items()} == expected


@pytest.mark.full
def test_the_real_programs_list_the_same(world, two, user):
    for program in ("pgrep", "pidof", "lsof", "fuser", "ps", "ss", "netstat"):
        require(shutil.which(program), program)
    of_files = ["fuser link 2>/dev/null", "fuser run 2>/dev/null", "lsof -t run/app.db"]
    for command in map(two.spelled, [*LISTING, *LISTING_NOTHING, *of_files]):
        listed = world.sh(
            "bash", stdin=command
        ).stdout.split()  # so that no shell has the pattern in its arguments
        assert list(map(int, listed)) == ended_by(f"kill $({command})", world), command
