# Sweeps that need a cluster. To estimate the cost: sltsim run --config config/hpc.yaml --dry-run
studies:
  - studies/hpc/quasi_regular_wide.yaml
  - studies/hpc/poisson_wide.yaml

# The options are those of dask-jobqueue. Add your site's queue, account and interface.
# Each core needs 2.5 GB: up to 2 GB for its task, and the rest for the worker process.
cluster: {kind: slurm, jobs: 8, options: {cores: 16, memory: 40GB, walltime: "04:00:00"}}
