"""Workers as jobs of a batch system. dask-jobqueue generates the scripts."""
