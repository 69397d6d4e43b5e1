"""Word and character errors, counted as NIST's sclite counts them.

`normaliser` and `markup` import nothing slow, so a job's parameters may hold their types. `errors` scores.
"""
