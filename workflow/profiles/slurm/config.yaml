# panelsmith run --workflow-profile slurm
# Add your site's names with --default-resources slurm_account=NAME slurm_partition=NAME.
executor: slurm
jobs: 50
cores: 1 # of one submission: a group runs its jobs after each other, so no core that it asks for is idle
retries: 2 # each retry has twice the memory and run time
latency-wait: 30
keep-going: true
rerun-incomplete: true
scheduler: greedy
quiet: [rules, host, reason]
# squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
# A job takes seconds, and the queue may take longer, so those that feed each other go together. No group spans two
# studies, since it fails as a whole. `eliminate` and `permute` join `panels` and `summary` where they are short,
# and `ingest` joins `reading` where there are spectra.
groups:
  compile: kernels
  detect: reading
  screen: panels
  select: panels
  compact: panels
  holdout: panels
  nested: panels
  cutoffs: panels
  fit: panels
  describe: summary
  predict: summary
  evaluate: summary
  survival: summary
  regress: summary
  tables: summary
  report: summary
group-components:
  kernels: 3
