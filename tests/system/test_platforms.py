"""What differs between platforms, as far as it can be shown on any one of them."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest

from dibs.system import files, folder_cache, locking, paths, process


@pytest.mark.parametrize(
    ("spelled", "meant"),
    [
        ("/d/src/a", "D:/src/a"),
        ("/C:/src", "C:/src"),
        ("/cygdrive/c/x", "C:/x"),
        ("/d", "D:/"),
        ("/dev/x", "/dev/x"),
    ],
)
def test_drive_spellings_are_read_on_windows_only(spelled, meant):
    assert paths.native(spelled, "win32") == meant
    assert paths.native(spelled, "linux") == spelled


@pytest.mark.parametrize(
    ("platform", "folds_case", "same_case", "same_form"),
    [
        ("darwin", True, True, True),
        ("darwin", False, False, True),
        ("win32", True, True, False),
        ("linux", False, False, False),
    ],
)
def test_folding_follows_the_file_system(tmp_path, platform, folds_case, same_case, same_form):
    if folds_case:
        (tmp_path / ".GIT").mkdir()  # what a folding file system shows for .git
    fold = paths.folding(str(tmp_path), platform)
    assert (fold("Readme") == fold("README")) is same_case
    assert (fold("sen\u0303al") == fold("señal")) is same_form


@pytest.mark.parametrize("start_time", [process._start_time, process._psutil_start_time])
def test_a_process_is_gone_only_with_proof(monkeypatch, start_time):
    monkeypatch.setattr(process, "_start_time", start_time)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        token = process.identify(child.pid)
        space, pid, start = token.rsplit("/", 2)
        assert not process.is_gone(token)
        assert process.is_gone(f"{space}/{pid}/{start}9"), "its pid was reused"
        child.kill()
    assert process.is_gone(token)
    assert not process.is_gone(f"another-machine/{pid}/{start}")
    assert not any(map(process.is_gone, ["", "junk", f"{space}/-1/5"]))


@pytest.mark.skipif(sys.platform != "linux", reason="it steps the clock as psutil sees it on Linux")
def test_setting_the_clock_does_not_change_who_a_process_is(monkeypatch):
    monkeypatch.setattr(process, "_start_time", process._psutil_start_time)
    token, started, booted = process.identify(os.getpid()), psutil.Process().create_time(), psutil.boot_time()
    monkeypatch.setattr("psutil._pslinux.boot_time", lambda: booted + 3600)
    assert psutil.Process().create_time() > started + 3000, "the step shows in psutil's own start time"
    assert process.identify(os.getpid()) == token


def test_the_lock_excludes_and_dies_with_its_process(tmp_path):
    lock = str(tmp_path / "lock")
    hold = f"from dibs.system.locking import locked\nwith locked({lock!r}, 5): print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(TimeoutError), locking.locked(lock, 0.05):
            pass
        holder.kill()
    with locking.locked(lock, 5):
        assert os.path.exists(lock)


def test_a_reader_never_sees_half_a_write(tmp_path):
    path = str(tmp_path / "record")
    files.write_atomic(path, b"0" * 100_000)
    writer = threading.Thread(
        target=lambda: [files.write_atomic(path, b"%d" % (n % 10) * 100_000) for n in range(100)]
    )
    writer.start()
    while writer.is_alive():
        data = files.read_bytes(path)
        assert (len(data), len(set(data))) == (100_000, 1)
    assert sorted(os.listdir(tmp_path)) == ["home", "record"]


def test_a_torn_line_costs_only_itself(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(b'{"n": 1}\n{"n": ')
    files.append_lines(str(path), [{"n": 3}])
    assert list(files.decode_lines(path.read_bytes())) == [{"n": 1}, {"n": 3}]


def test_the_folder_cache_follows_its_files_however_fast_they_change(tmp_path):
    folder, cache = tmp_path / "records", str(tmp_path / "cache.json")
    for number in range(200):
        files.write_record(str(folder / "a.json"), {"n": number % 10})
        assert folder_cache.scan(str(folder), ".json", files.read_record, cache, trust_folder=True) == {
            "a": {"n": number % 10}
        }


def test_a_waiter_that_gave_up_does_not_keep_the_lock(tmp_path):
    lock = str(tmp_path / "lock")
    with locking.locked(lock, 5):
        for _ in range(3):
            with pytest.raises(TimeoutError), locking.locked(lock, 0.01):
                pass
    with locking.locked(lock, 5):
        assert os.path.exists(lock)


def test_a_line_that_moves_is_waited_out_but_not_for_ever(tmp_path):
    lock = str(tmp_path / "lock")

    def take_a_turn(patience):
        with locking.locked(lock, patience):
            time.sleep(0.25)

    with ThreadPoolExecutor(7) as crowd:  # the last waits for a second and a half
        assert list(crowd.map(take_a_turn, [1.0] * 7)) == [None] * 7
    with ThreadPoolExecutor(1) as crowd, locking.locked(lock, 5):
        waiter = crowd.submit(take_a_turn, 0.5)
        while not waiter.done():
            os.utime(lock)  # as each winner does
            time.sleep(0.01)
    assert "busy for over 2s" in str(waiter.exception())


def test_on_windows_a_file_has_changed_when_it_was_last_written_or_made():
    rewritten, copied = (
        SimpleNamespace(st_ctime=1.5, st_mtime=5.5),
        SimpleNamespace(st_ctime=5.5, st_mtime=1.5),
    )
    assert files.changed_at(rewritten, "win32") == files.changed_at(copied, "win32") == 5.5
    assert files.changed_at(rewritten, "linux") == 1.5, "anyone can set a modification time"


@pytest.mark.parametrize(
    ("call", "use"),
    [
        ("os.open", files.read_bytes),
        ("os.unlink", files.remove),
        ("os.replace", lambda path: files.replace(path, path + "2")),
    ],
)
def test_a_file_that_windows_finds_in_use_is_tried_again(tmp_path, monkeypatch, call, use):
    path = tmp_path / "record"
    path.write_bytes(b"{}")
    with mock.patch(call, wraps=resolve_name(call), side_effect=[PermissionError, mock.DEFAULT]) as system:
        monkeypatch.setattr(files, "_SHARING_RETRIES", 50)
        use(str(path))
    assert system.call_count == 2
