# snakemake --profile profiles/slurm results/leaderboard.csv
executor: slurm
jobs: 100
# Metrics and aggregation take seconds each, so they run beside Snakemake and not through the queue.
local-cores: 4
# Each retry multiplies a job's memory and time by the number of the attempt.
retries: 2
latency-wait: 60

# Your cluster, all in this one place. Uncomment what it needs.
default-resources:
  mem_mb: 2000 * attempt
  runtime: 60 * attempt
  tmpdir: system_tmpdir   # node-local scratch: each node's $TMPDIR, or a path such as "'/scratch'"
  # slurm_account: my_account
  # slurm_partition: cpu   # if one partition serves every job
# slurm-partition-config: profiles/slurm/partitions.yaml   # or send only the jobs that ask for a GPU to GPU nodes
# slurm-status-command: squeue    # without an accounting database, or a failed job is awaited in silence
