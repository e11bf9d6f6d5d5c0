"""From a study to its tasks, and from their results to a cube."""
