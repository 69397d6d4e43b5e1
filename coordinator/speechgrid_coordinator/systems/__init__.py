"""The systems that studies compare, and the jobs that make their frames, train them and run them."""
