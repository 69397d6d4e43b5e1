"""Trained models outside their experiments: the model file, and the ways into it."""
