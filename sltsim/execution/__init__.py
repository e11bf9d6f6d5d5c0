"""Task scheduling, and the executors that run tasks."""
