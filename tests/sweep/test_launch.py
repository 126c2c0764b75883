"""Where jobs run, and what comes back when one of them dies."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from railfault import InputError
from railfault.sweep import launch
from railfault.sweep.job import Options

posix = pytest.mark.skipif(os.name == "nt", reason="Slurm and submitit do not run on Windows")

# Slurm in small: arrays of at most two, run in the background. The third is cancelled and the fourth refused.
SLURM = {
    "srun": 'while [[ $1 == --* ]]; do [[ $1 == --unbuffered ]] || shift; shift; done; exec "$@"',
    "sacct": "echo 'JobID|State|NodeList'; cat states",
    "sbatch": """
echo >> arrays; id=$(( $(wc -l < arrays) ))
last=$(sed -n 's/^#SBATCH --array=0-\\([0-9]*\\).*/\\1/p' "$1")
if (( last > 1 || id > 3 )); then echo 'sbatch: error: job violates policy' >&2; exit 1; fi
grep -q -- --partition=short "$1" || exit 1
if (( id == 3 )); then echo '3|CANCELLED by 0|None assigned' >> states; last=-1; fi
for task in $(seq 0 $last); do
  SLURM_JOB_ID=$id$task SLURM_ARRAY_JOB_ID=$id SLURM_ARRAY_TASK_ID=$task SLURM_NTASKS=1 SLURM_PROCID=0 \\
  SLURM_LOCALID=0 SLURM_NODEID=0 SLURM_JOB_NUM_NODES=1 SLURM_JOB_NODELIST=localhost \\
  bash -c 'bash "$0" && echo "$1|COMPLETED|a" || echo "$1|OUT_OF_MEMORY|a"' "$1" ${id}_$task >> states 2>/dev/null &
done
echo "Submitted batch job $id"
""",
}


def launcher(*overrides):
    return OmegaConf.to_container(launch.command_config(list(overrides)).hydra.launcher, resolve=True)


@posix
def test_slurm_arrays_are_split_and_each_job_has_its_own_result(tmp_path, monkeypatch):
    from railfault.sweep import cluster

    monkeypatch.chdir(tmp_path)
    Path("states").touch()
    for name, script in SLURM.items():
        Path(name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(cluster, "ARRAY_SIZE", 2)
    square = lambda x: x * x if x else os.kill(os.getpid(), signal.SIGKILL)  # noqa: E731
    dead, *squares, cancelled, _, refused, _ = cluster.run_all(
        square, list(range(8)), launcher("launcher=slurm", "hydra.launcher.partition=short")
    )
    assert squares == [1, 4, 9]
    assert "Job 1_0 ended without a result (state OUT_OF_MEMORY)" in dead
    assert "Job 3_0 ended without a result (state CANCELLED by 0)" in cancelled
    assert "Slurm refused this job: sbatch: error: job violates policy" in refused


def test_slurm_without_a_cluster_is_refused_plainly(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="launcher=parallel"):
        launch.launch([None], Options(tmp_path), ["launcher=slurm"])


@pytest.mark.parametrize(("count", "overrides"), [(1, []), (3, ["launcher=serial"]), (3, ["workers=1"])])
def test_one_job_at_a_time_needs_no_other_process(tmp_path, monkeypatch, count, overrides):
    monkeypatch.setattr(launch, "run_job", lambda job, options: (job, os.getpid()))
    monkeypatch.setattr(launch, "_multirun", None)
    assert launch.launch(list(range(count)), Options(tmp_path), overrides) == [(i, os.getpid()) for i in range(count)]


def test_a_parallel_sweep_prints_chinese_names_and_our_signs_to_an_ascii_pipe(railfault, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    rows = "".join(f"2020-{month:02}-01,door,{month % 3 + 4}\n" for month in range(1, 13))
    (railfault.folder / "故障.csv").write_text(f"month,series,count\n{rows}", encoding="utf-8")
    output = railfault("study=forecast", "data.path=故障.csv", "seed=0,1", "workers=2", "report=metrics")
    assert output.count("finished local/adhoc/forecast/\\u6545\\u969c") == 2
    assert "?" not in output
    assert "warning" not in output.lower()
    assert not [path for path in (railfault.folder / "results/local/.work").iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("cp1252", r"1 - AUC >= 2×, sigma: \u95e8,"),
        ("gbk", "1 - AUC ≥ 2×, σ: 门，"),
        ("utf-8", "1 − AUC ≥ 2×, σ: 门，"),
    ],
)
def test_signs_that_the_output_lacks_are_spelt_in_ascii(encoding, expected):
    text = "1 − AUC ≥ 2×, σ: 门，"
    script = f"from railfault import console; console.tolerate_any_encoding(); print({text!a}, end='')"
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).decode(encoding) == expected
