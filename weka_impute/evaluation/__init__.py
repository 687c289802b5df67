"""Measures of how good a fill is."""
