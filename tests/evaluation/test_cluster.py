"""A real scheduler and two real workers, on this machine only."""

import json
import socket
import subprocess
import sys
import threading
import time

import pytest

from lipfold import InputError
from lipfold.core.parallel import parallel_map
from lipfold.evaluation import Settings, TakeCache, cluster, evaluate, on_cluster
from lipfold.media.sources import find_clips

distributed = pytest.importorskip("distributed")
SETTINGS = Settings("seen")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def kept(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*/[!.]*")}


@pytest.fixture(scope="module")
def on_one_machine(phrase_folders):
    return evaluate(find_clips([phrase_folders]), SETTINGS, cache=TakeCache(None)).records()


def assert_same(records, expected):
    assert [(r["path"], r["label"]) for r in records] == [(r["path"], r["label"]) for r in expected]
    for record, other in zip(records, expected, strict=True):
        scores = [{c["label"]: c["score"] for c in r["candidates"]} for r in (record, other)]
        assert scores[0] == pytest.approx(scores[1], abs=1e-3)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The scheduler's address, and the workers' processes by name."""
    folder, processes = tmp_path_factory.mktemp("dask"), {}

    def start(name, *arguments):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", "scheduler.json"]
        processes[name] = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    try:
        start("scheduler", "scheduler", "--port", "0")
        for name in ("a", "b"):
            start(name, "worker", "--name", name, "--nthreads", "1", "--no-nanny")
        with distributed.Client(scheduler_file=str(folder / "scheduler.json"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def start_evaluating(folder, cache, *more):
    command = [sys.executable, "-m", "lipfold", "evaluate", folder, "--protocol", "seen", "--json"]
    return subprocess.Popen([*command, "--cache", cache, *more], stdout=subprocess.PIPE, text=True)


def records_of(run):
    lines = run.communicate(timeout=300)[0].splitlines()
    assert run.returncode == 0
    return list(map(json.loads, lines[:-1]))


def test_two_workers_give_the_same_results_also_when_one_is_killed(
    dask, phrase_folders, on_one_machine, tmp_path
):
    address, processes = dask
    with on_cluster(address):
        assert_same(
            evaluate(find_clips([phrase_folders]), SETTINGS, cache=TakeCache(None)).records(), on_one_machine
        )
    with distributed.Client(address) as client:
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
        run = start_evaluating(phrase_folders, tmp_path, "--scheduler", address)
        wait_until(lambda: kept(tmp_path) or run.poll() is not None)
        processes["a"].kill()
        assert run.poll() is None
    assert_same(records_of(run), on_one_machine)


def test_losing_the_scheduler_is_a_clear_error(dask, tmp_path, caplog):
    """After the test above only one worker is left, and the work must still go to it."""
    address, processes = dask

    def endless(started):
        started.touch()
        time.sleep(60)

    def kill():
        wait_until((tmp_path / "started").exists)
        processes["scheduler"].kill()

    threading.Thread(target=kill).start()
    with pytest.raises(InputError, match="the scheduler went away"), on_cluster(address):
        list(parallel_map(endless, [tmp_path / "started"] * 2))
    assert "Traceback" not in caplog.text


def test_an_interrupted_run_resumes_from_its_cache(phrase_folders, on_one_machine, tmp_path):
    with start_evaluating(phrase_folders, tmp_path) as run:
        wait_until(lambda: len(kept(tmp_path)) >= 2 or run.poll() is not None)
        run.kill()
    before = kept(tmp_path)
    assert len(before) >= 2
    assert_same(records_of(start_evaluating(phrase_folders, tmp_path)), on_one_machine)
    assert before.items() <= kept(tmp_path).items() and len(kept(tmp_path)) == 12


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"), on_cluster(address):
            pass
