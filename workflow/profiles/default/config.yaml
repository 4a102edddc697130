# Snakemake applies this to every run. The command line overrides it.
keep-going: true # one study's fault does not hold up the others
rerun-incomplete: true # resume after a job was killed
scheduler: greedy # the jobs are short, and a solver would take longer than some
quiet: [rules, host, reason]
