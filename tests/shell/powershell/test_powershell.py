"""What is foreseen of a PowerShell command, against what the real ``pwsh`` does with it."""

import json
import random
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from dibs.events import Dialect, Write, WriteKind
from dibs.shell import bounds
from dibs.shell.bash import analysis
from dibs.shell.command import parse
from dibs.shell.powershell import names
from tests.support.conda import conda_tool

FILES = [
    "a.txt",
    "b.txt",
    "my file.md",
    "src/x.py",
    "src/y.py",
    "src/deep/z.py",
    "src/n.md",
    "app/[id]/p.tsx",
]

WRITING = [
    *r"""
Set-Content a.txt new
set-content -Path a.txt -Value 'it''s', "t`two" -Encoding utf8
Set-Content -Value new -NoNewline a.txt
Set-Content -Pat:a.txt -Va new -ErrorAction Stop
Set-Content a.txt, b.txt new
Set-Content "my file.md" "say ""hi"" `$x"
Set-Content my` file.md new
Set-Content .\src\*.PY new
Set-Content -LiteralPath app/[id]/p.tsx new
Set-Content “a.txt” ‘new’
'one', 'two' | Set-Content fresh.txt
Add-Content a.txt more
'more' | Add-Content -Path src\x.py
Clear-Content src/*.py
'new' | Out-File a.txt
'new' | Out-File -FilePath a.txt -Append -Encoding utf8
'new' | Out-File -NoClobber fresh.txt
'new' > a.txt
"new">a.txt
echo new >> a.txt
Write-Output one two >a.txt
Get-Date 2>&1 > a.txt
Get-Date 2> a.txt
Get-Date *>> a.txt
$null > a.txt
'new' | Tee-Object a.txt | Out-Null
'new' | Tee-Object -FilePath a.txt -Append
Get-Date | Export-Csv a.txt -NoTypeInformation
New-Item fresh.txt
New-Item -ItemType File -Path src -Name fresh.py -Value new
ni a.txt -Force
New-Item -ItemType Directory -Force out | Out-Null; Copy-Item a.txt out
Remove-Item a.txt
Remove-Item a.txt,b.txt -Force
del src\*.py
ri src -r -fo
Remove-Item src -Recurse:$true -Confirm:$false
Remove-Item src/* -Include *.md
Remove-Item src/* -Exclude *.md, deep
Remove-Item src -Recurse -Include *.py
Remove-Item -LiteralPath 'app/[id]/p.tsx'
Remove-Item 'app/`[id`]/p.tsx'
'a.txt' | Remove-Item
Get-ChildItem src -Filter *.py | Remove-Item
Get-ChildItem -Recurse -Include *.py, *.tsx | Remove-Item -Force
gci src -File | ForEach-Object { Remove-Item $_.FullName }
dir *.txt | % { Set-Content $_ new }
Get-Item a.txt | Move-Item -Destination src
Copy-Item a.txt b.txt
Copy-Item -Destination src -Path *.txt
copy src out -Recurse
Move-Item a.txt fresh.txt
Move-Item a.txt b.txt -Force
move src\deep lib
Rename-Item src/x.py w.py
Rename-Item -Path src -NewName lib
cd src; Remove-Item x.py
Set-Location src\deep && Remove-Item ..\x.py
Push-Location src; Pop-Location; Remove-Item a.txt
$f = 'a.txt'; Remove-Item $F
$d='src'; Remove-Item $d\x.py, "$d/y.py", "${d}/n.md"
[string]$d = "src"; Remove-Item "$($d)/x.py"
$p = Join-Path $PWD 'a.txt'; 'new' > $p
Remove-Item (Join-Path src x.py)
Remove-Item ('src/' + 'x.py')
$env:TARGET = 'a.txt'; Remove-Item $env:TARGET
foreach ($f in 'a.txt', 'b.txt') { Remove-Item $f }
foreach($f in @(Get-ChildItem src/*.py)){Clear-Content $f}
if (Test-Path a.txt) { Remove-Item a.txt } else { Remove-Item b.txt }
if (!(Test-Path fresh.txt)) { 'new' > fresh.txt }
try { Remove-Item a.txt } catch [System.Exception] { Write-Host no } finally { Remove-Item b.txt }
function Tidy { Remove-Item a.txt }; tidy
& { Remove-Item a.txt }
& 'Remove-Item' a.txt
$null = Remove-Item a.txt
[void](New-Item fresh.txt)
Invoke-Expression 'Remove-Item a.txt'
<# first #> Remove-Item a.txt # b.txt
[IO.File]::WriteAllText('a.txt', "new`n")
[System.IO.File]::WriteAllText("$PWD/" + 'a.txt', 'new', [Text.UTF8Encoding]::new($false))
cd src; [IO.File]::Delete('a.txt')
[IO.File]::AppendAllText((Resolve-Path a.txt).Path, 'more')
[IO.File]::Copy('a.txt', 'b.txt', $true)
[IO.File]::Move('a.txt', 'fresh.txt')
[IO.Directory]::Delete('src', $true)
Get-Content b.txt | Set-Content a.txt
bash -c 'echo new > a.txt'
sed -i s/a/b/ a.txt
""".strip().splitlines(),
    "@'\nit's $x\n\"@\n'@ | Set-Content a.txt",
    '$n = "x"\r\n$text = @"\n"$n" `$y\n\nend\n"@\r\nSet-Content -Path a.txt `\r\n  -Value $text',
    "'new' |\n  Set-Content a.txt",
    "'new'\n| Set-Content a.txt",
    "if ($false)\n{\n  del a.txt\n}\nelseif ($true) { del b.txt }\nelse\n{ del src/x.py }\ndel src/y.py",
    "$o = @{ a = 1; 'b' = @(1, 2) }\nfor ($i = 0; $i -lt 1; $i++) { $o.a += 1 }\n$o | ConvertTo-Json > a.txt",
    "switch -Regex ('a') { '^a' { 1 } default { 2 } }; do { $i = 1..3 } while ($false); del a.txt",
]
IN_PLACE = [
    "(Get-Content a.txt) -replace 'a', 'b' | Set-Content a.txt",
    "(gc a.txt -Raw).Replace('a', 'b') | Out-File ./a.txt -NoNewline",
    "$c = Get-Content a.txt -Raw; $c = $c -replace 'a','b'; Set-Content a.txt $c",
    "(Get-Content a.txt) | ForEach-Object { $_ -replace 'a', 'b' } | Set-Content a.txt",
    "$c = [IO.File]::ReadAllText('a.txt'); [IO.File]::WriteAllText('a.txt', $c.Replace('a', 'b'))",
    'Set-Content a.txt "top`n$(Get-Content a.txt -Raw)"',
]
READING = r"""
Get-Content a.txt | Select-Object -First 3
Get-ChildItem -Recurse src | Where-Object { $_.Length -gt 1 } | Format-Table Name
Select-String -Path src/*.py -Pattern 'a > b' 2>$null
echo 'Remove-Item a.txt' > $null
echo new>a.txt
Write-Host "a; del a.txt" # ; del b.txt
cd src; git status --short
if (Test-Path a.txt) { (Get-Content a.txt).Trim() }
""".strip().splitlines()
HARMLESS = r"""
Remove-Item a.txt -WhatIf
Remove-Item -rf src
Remove-Item src
Remove-Item a.txt b.txt
Remove-Item app/[id]/p.tsx
Remove-Item *.none
Remove-Item Env:a.txt
Remove-Item a.txt; 'unclosed
Remove-Item a.txt; if ($true) {
New-Item a.txt
New-Item -ItemType Directory src -Force
Move-Item a.txt b.txt
Rename-Item a.txt b.txt
'new' | Out-File a.txt -NoClobber
'new' | Tee-Object -Variable a.txt
if (-not (Test-Path a.txt)) { 'new' > a.txt }
function Tidy { Remove-Item a.txt }
$later = { Remove-Item a.txt }
$f = 'a.txt'; if (Get-Date) { $f = 'none' }; Remove-Item $f
$f = 'a.txt'; function Tidy($f) { Remove-Item $f }; Tidy none
$flags = @{ WhatIf = $true }; Remove-Item a.txt @flags
Get-ChildItem *.txt | Where-Object Length -gt 99 | Remove-Item
""".strip().splitlines()
# On Windows these are cmdlets; elsewhere, the system's programs.
ONLY_ON_WINDOWS = [
    "rm src -Recurse",
    "rm -rf src",
    "cp a.txt -Destination b.txt",
    "mv a.txt b.txt",
    "sc a.txt new",
]
ONLY_ELSEWHERE = ["rm -rf src", "rm src/*.py", "rm -f 'src/*.py'", "mv a.txt b.txt", "'new' | tee a.txt"]

RUN_EACH = """
$job = Get-Content -Raw job.json | ConvertFrom-Json
foreach ($alias in $job.aliases) { Set-Alias $alias[0] $alias[1] -Force }
foreach ($case in $job.cases) {
    Set-Location ([Environment]::CurrentDirectory = $case[0])
    try { & ([scriptblock]::Create($case[1])) *> $null } catch {}
}
"""


def powershell(command, folder):
    return parse(command, str(folder), Dialect.POWERSHELL)


def contents(folder):
    return {path: path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.full
@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_exactly_the_files_that_pwsh_changes_are_foreseen(tmp_path, monkeypatch, platform):
    monkeypatch.setattr(analysis, "sys", SimpleNamespace(platform=platform))
    commands = (
        ONLY_ON_WINDOWS
        if platform == "win32"
        else [*WRITING, *IN_PLACE, *READING, *HARMLESS, *ONLY_ELSEWHERE]
    )
    cases = {tmp_path / str(number): command for number, command in enumerate(commands)}
    for path in (folder / name for folder in cases for name in FILES):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"was {path.name}\n")
    before = {folder: (contents(folder), powershell(command, folder)) for folder, command in cases.items()}
    aliases = (
        [pair for pair in names._ON_WINDOWS.items() if pair[0] != pair[1]] if platform == "win32" else []
    )
    job = {"aliases": aliases, "cases": [[str(folder), command] for folder, command in cases.items()]}
    (tmp_path / "job.json").write_text(json.dumps(job))
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    subprocess.run(
        [conda_tool("pwsh"), "-NoProfile", "-NonInteractive", "-Command", RUN_EACH + "exit 0"], check=True
    )
    wrong = []
    for folder, command in cases.items():
        (old, foreseen), new = before[folder], contents(folder)
        changed = {path for path in old | new if old.get(path) != new.get(path)}
        last = {
            path: write for write in foreseen.effects for path in old | new if path.is_relative_to(write.path)
        }
        is_right = all(
            (write.kind == WriteKind.REMOVE) == (path not in new) and write.content in (None, new.get(path))
            for path, write in last.items()
        )
        if changed != set(last) or not is_right or (command in WRITING + IN_PLACE and not changed):
            wrong.append((command, changed, foreseen.effects))
    assert wrong == []


@pytest.mark.parametrize("command", IN_PLACE)
def test_writing_back_what_was_read_is_an_edit_in_place(tmp_path, command):
    assert powershell(command, tmp_path).effects == (Write(str(tmp_path / "a.txt"), WriteKind.MODIFY),)


def test_a_here_string_is_known_content(tmp_path):
    [write] = powershell("$text = @'\none\n'@\n$text | Set-Content a.txt -NoNewline", tmp_path).effects
    assert (write.kind, write.content) == (WriteKind.REPLACE, "one")


def test_only_what_is_certain_to_read_is_called_so(tmp_path):
    unsure = [
        "./build.ps1",
        "Invoke-Build",
        "(Get-Item a).Delete()",
        "ls > $out",
        "$env:GIT_PAGER='x'; git log",
    ]
    assert [command for command in READING if not powershell(command, tmp_path).only_reads] == []
    assert [command for command in WRITING + unsure if powershell(command, tmp_path).only_reads] == []


@pytest.mark.parametrize(
    ("command", "in_bash"),
    [
        ("git checkout -- a.py", None),
        ("git reset --hard HEAD~1; git clean -fdx", None),
        ("git add . && git commit --author='A B' -m 'x; y' || git stash -u", None),
        ("git stash drop 'stash@{1}' 2>&1 | Out-Null", "git stash drop 'stash@{1}'"),
        ("Set-Location src; & git restore x.py", "cd src; git restore x.py"),
        ("$files = 'a', 'b'; git checkout HEAD^ -- $files", "git checkout HEAD^ -- a b"),
        ("git commit -am @'\nfix\n'@", "git commit -am fix"),
        ("git add -A; if ($LASTEXITCODE -eq 0) { git commit -m x }", "git add -A; git commit -m x"),
    ],
)
def test_git_commands_mean_what_they_do_in_bash(tmp_path, command, in_bash):
    assert powershell(command, tmp_path).effects == parse(in_bash or command, str(tmp_path)).effects != ()


@pytest.mark.parametrize("git", ["Git.exe", r'& "C:\Program Files\Git\cmd\git.exe"'])
def test_git_is_known_by_its_windows_names(tmp_path, monkeypatch, git):
    monkeypatch.setattr(analysis, "sys", SimpleNamespace(platform="win32"))
    assert [action.kind for action in powershell(f"{git} reset --hard", tmp_path).effects] == ["reset_hard"]


@pytest.mark.parametrize(
    "start", ["pwsh -NoProfile -c 'del a'", "powershell.exe -EncodedCommand ZABlAGwAIABhAA=="]
)
@pytest.mark.parametrize("dialect", Dialect)
def test_a_script_given_to_powershell_is_read_from_either_shell(tmp_path, start, dialect):
    assert parse(start, str(tmp_path), dialect).effects == (Write(str(tmp_path / "a"), WriteKind.REMOVE),)


def test_background_jobs_and_named_paths(tmp_path):
    assert all(powershell(command, tmp_path).detaches for command in ("npm start &", "Start-Process npm"))
    assert not powershell("Start-Process npm -Wait", tmp_path).detaches
    assert str(tmp_path / "src/x.py") in powershell(r"Get-Content .\src\x.py", tmp_path).paths


def test_commands_past_the_bounds_have_no_effect(tmp_path):
    doubling = ["$a = 1, 2" + "; $a = $a, $a" * 40, "$a = 1, 2" + "; $a = @($a; $a)" * 40]
    recursion = ["function f { f; f }; f", "$s = 'iex $s'; iex $s"]
    for tail in ["(" * 9999, "a;" * 99_999, "a" * bounds.COMMAND_CHARACTERS, *doubling, *recursion]:
        assert powershell(f"del a; {tail}", tmp_path).effects == (), tail[:30]


def test_spliced_commands_never_raise(tmp_path):
    chance = random.Random(1)
    noise = ["", " ", "\n", "\0", "\ud800", "$(", "${", "@'", "`", "[", "{", ">", "=", ",", "-", "::", "."]
    for _ in range(3000):
        a, b = chance.choices(WRITING + IN_PLACE + HARMLESS, k=2)
        command = a[: chance.randint(0, len(a))] + chance.choice(noise) + b[chance.randint(0, len(b)) :]
        parsed = powershell(command, tmp_path)
        assert all(Path(write.path).is_absolute() for write in parsed.effects), command
        assert not (parsed.effects and parsed.only_reads), command
