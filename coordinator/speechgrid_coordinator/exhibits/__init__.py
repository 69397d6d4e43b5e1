"""Tables and figures as a study describes them, with nothing of the files that they become."""
