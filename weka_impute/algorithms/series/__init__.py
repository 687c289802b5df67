"""Rows that belong together: their time and group, and what a cell's neighbours say about it."""
