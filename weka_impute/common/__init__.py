"""Small helpers that every part may use: threads, progress, limits, wording, naming columns."""
