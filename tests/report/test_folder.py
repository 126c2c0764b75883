import errno
import json
from pathlib import Path

import pytest

from railfault import InputError
from railfault.report.folder import MANIFEST, recover, remove_folder, replace_folder, write_files


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}


@pytest.fixture
def run(tmp_path):
    replace_folder(tmp_path / "run", {"a.csv": b"1", "tables/b.csv": b"1", "report.html": b"1"})
    return tmp_path / "run"


def test_our_files_are_replaced_and_the_users_are_kept(run):
    (run / "a.csv").write_bytes(b"edited")
    (run / "tables/mine.txt").write_bytes(b"added")
    (run / "c.csv").write_bytes(b"in the way")
    for content in (b"2", b"3"):
        replace_folder(run, {"a.csv": content, "c.csv": content})
    expected = {"a.csv": b"3", "c.new.csv": b"3", "a.edited.csv": b"edited", "c.csv": b"in the way"}
    assert contents(run) == expected | {"tables/mine.txt": b"added"}
    (run / "a.csv").write_bytes(b"edited again")
    replace_folder(run, {"a.csv": b"4"})
    assert {b"edited", b"edited again"} < set(contents(run).values())


def test_removing_a_run_leaves_only_the_users_files(run):
    (run / "a.csv").write_bytes(b"edited")
    remove_folder(run)
    assert [path.name for path in run.rglob("*")] == ["a.csv"]


def test_a_pull_that_changes_the_committed_files_makes_none_look_edited(run, tmp_path):
    write_files(tmp_path / "theirs", {"a.csv": b"pulled", "report.html": b"not committed"})
    for name in ("a.csv", MANIFEST):
        (run / name).write_bytes((tmp_path / "theirs" / name).read_bytes())
    assert replace_folder(run, {"a.csv": b"2", "report.html": b"2"}) == []
    assert "report.html" not in json.loads((run / MANIFEST).read_bytes())


@pytest.mark.parametrize(("error", "raised"), [(errno.ENOSPC, OSError), (errno.EACCES, InputError)])
@pytest.mark.parametrize("step", range(4))
def test_a_write_that_fails_at_any_step_leaves_the_earlier_result(run, monkeypatch, step, error, raised):
    before, write, calls = contents(run), Path.write_bytes, iter(range(9))

    def failing(path, content):
        if next(calls) == step:
            raise OSError(error, "no")
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", failing)
    with pytest.raises(raised):
        replace_folder(run, {"a.csv": b"2", "tables/b.csv": b"2"})
    assert contents(run) == before
    assert list(run.parent.iterdir()) == [run]


def test_a_swap_cut_short_is_undone(run):
    before = contents(run)
    run.rename(run.with_name(".run.old"))
    run.with_name(".run.next").mkdir()
    recover(run)
    assert contents(run) == before
    assert list(run.parent.iterdir()) == [run]
