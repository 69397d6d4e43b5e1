"""The numerics of training and scoring. They take and return arrays, and know nothing of jobs."""
