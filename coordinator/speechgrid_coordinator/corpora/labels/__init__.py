"""Files that say what was spoken and when, and how they are paired with recordings."""
