"""One function for each kind of job: from a Task to a Result."""
