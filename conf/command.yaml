# How the jobs are run. Nothing here changes a result.
defaults:
  - _self_
  - launcher: parallel   # or serial, slurm, submitit_local
  - override /hydra/hydra_logging: none
  - override /hydra/job_logging: none

results: results      # the folder for everything that is written
force: false          # redo runs that are up to date
dry_run: false        # check and list the jobs, and run none
timeout: null         # seconds allowed for one job
workers: 0            # jobs at a time; 0 is one per core
threads: 0            # for each job; 0 shares out the cores
slowest: [forecast, multifault, vibration, text]   # studies whose jobs start first, so that no core idles at the end
job: null             # set by the command, for Hydra to sweep over

hydra:
  output_subdir: null   # a run's settings are in its run.yaml
  sweep: {dir: "${results}/local/logs"}
