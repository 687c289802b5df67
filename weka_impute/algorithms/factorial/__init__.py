"""Designed experiments, in which each combination of the factors occurs once or a few times."""
