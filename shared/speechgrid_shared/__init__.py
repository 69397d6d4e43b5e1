"""What the coordinator and the workers agree on: jobs, results and the store."""
