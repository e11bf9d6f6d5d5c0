"""Information criteria and model selection on a user's observed data."""
