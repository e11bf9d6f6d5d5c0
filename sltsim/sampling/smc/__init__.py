"""The SMC driver: adaptive tempering, resampling, and mutation until decorrelation."""
