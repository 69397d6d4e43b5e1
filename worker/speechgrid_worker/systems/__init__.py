"""Systems: each may learn from cuts, and turns cuts into hypotheses. They know nothing of jobs."""
