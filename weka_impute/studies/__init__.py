"""The experiments of the IRSSI paper and the MLP paper."""
