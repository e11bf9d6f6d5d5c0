"""What several built-in families share."""
