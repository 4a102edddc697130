# snakemake --workflow-profile slurm
# Add your site's names with --default-resources slurm_account=NAME slurm_partition=NAME.
executor: slurm
jobs: 50
cores: 2 # of one submission; a group runs the rest of its jobs after each other
retries: 2 # each retry has twice the memory and run time
latency-wait: 30
keep-going: true
rerun-incomplete: true
scheduler: greedy
quiet: [rules, host, reason]
# squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
# A job takes seconds, and the queue may take longer, so short ones go together.
groups:
  screen: panels
  select: panels
  holdout: holdouts
  evaluate: summary
  survival: summary
  diagnosis_tables: summary
  prognosis_tables: summary
  frozen_tables: summary
  workbook: summary
  report: summary
group-components:
  holdouts: 7
