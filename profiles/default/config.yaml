# Snakemake's lock outlives a killed process. sltsim holds its own, which the kernel releases.
nolock: true
quiet: [rules, progress, host]
scheduler: greedy  # the default solver takes longer to start than most jobs take to run
