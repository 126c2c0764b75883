"""Real processes, stopped in every way."""

import os
import signal

import pytest

posix = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and limits")
SLEEP = "time.sleep(600)"


@posix
@pytest.mark.parametrize("launcher", ["parallel", "serial"])
@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_a_stopped_sweep_leaves_no_process_and_no_half_result_and_resumes(railfault, how, launcher):
    sweep = [*railfault.mine, "+model.extra.mine.factor=1,2", f"launcher={launcher}", "workers=2"]
    (railfault.folder / "trouble-2").write_text(SLEEP)
    default_interrupt = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    process = railfault.start(*sweep, start_new_session=True, preexec_fn=default_interrupt)
    railfault.until(
        lambda: process.poll() is not None or ((railfault.folder / "reached").exists() and railfault.runs())
    )
    os.killpg(process.pid, signal.SIGINT) if how == "Ctrl-C" else process.kill()
    output = process.communicate(timeout=60)[0]
    assert process.returncode == (130 if how == "Ctrl-C" else -9), output
    assert "Traceback" not in output
    railfault.until(lambda: not railfault.survivors())
    (first,) = railfault.runs()
    before = railfault.files(first)
    (railfault.folder / "trouble-2").unlink()
    assert "1 up to date, 1 to run" in railfault(*sweep)
    assert railfault.files(first) == before
    assert len(railfault.runs()) == 2


@posix
def test_the_earlier_result_outlives_every_kind_of_failure(railfault):
    import resource

    railfault(*railfault.mine)
    (run,) = railfault.runs()
    before, trouble = railfault.files(run), railfault.folder / "trouble-1.0"
    for code, cause, more in [
        ("os._exit(1)", "the kernel died", []),
        ("raise SystemExit(0)", "before its last cell", []),
        (SLEEP, "not finished after 5 s", ["timeout=5"]),
    ]:
        trouble.write_text(code)
        assert cause in railfault(*railfault.mine, "force=true", *more, status=1)
        railfault.until(lambda: not railfault.survivors())
    trouble.unlink()
    # No file may pass 12 kB, which a report does: to the writer that is a full disk.
    full_disk = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))  # noqa: E731
    assert "too large" in railfault(*railfault.mine, "force=true", status=1, preexec_fn=full_disk)
    assert railfault.files(run) == before
    assert "1 up to date" in railfault(*railfault.mine)


def test_a_failed_job_names_its_cell_and_cause_and_the_rest_go_on(railfault):
    (railfault.folder / "trouble-1").write_text("raise ValueError('no good')")
    output = railfault(*railfault.mine, "+model.extra.mine.factor=1,2", "launcher=serial", status=1)
    *_, count, _, cause, where = output.splitlines()
    assert "1 of 2 job(s) failed" in count
    assert cause.startswith("  cell [")
    assert cause.endswith("ValueError: no good")
    assert "no good" in (railfault.folder / where.split()[-1]).read_text(encoding="utf-8")
    assert ["factor=2" in run.name for run in railfault.runs()] == [True]


@posix
def test_a_killed_worker_is_reported_and_its_kernel_ends(railfault):
    (railfault.folder / "trouble-1").write_text(f"os.kill(os.getppid(), 9); {SLEEP}")
    assert "The launcher lost this job" in railfault(
        *railfault.mine, "+model.extra.mine.factor=1,2", "workers=2", status=1
    )
    railfault.until(lambda: not railfault.survivors())


def test_two_commands_at_once_do_each_job_once(railfault):
    both = [railfault.start(*railfault.quick, "seed=0,1") for _ in range(2)]
    output = "".join(process.communicate(timeout=300)[0] for process in both)
    assert [process.returncode for process in both] == [0, 0], output
    assert output.count("finished") == 2
    assert "2 up to date" in railfault(*railfault.quick, "seed=0,1", "dry_run=true")
