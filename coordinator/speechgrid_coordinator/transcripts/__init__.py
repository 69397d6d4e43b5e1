"""References and hypotheses as people have them: `reading` reads them, and `matching` pairs them up."""
