"""One function for each kind of job: from its parameters and the store to its result."""
