"""The steps of a run, which the Snakefile and ``sltsim run`` share."""
