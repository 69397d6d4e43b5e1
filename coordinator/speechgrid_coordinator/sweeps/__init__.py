"""What any study can be swept over: conditions, and amounts of training data."""
