"""Files and frames, to and from a Table."""
