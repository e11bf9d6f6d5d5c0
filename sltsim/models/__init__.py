"""Statistical models: a prior, a likelihood and a true distribution. They hold no theory."""
