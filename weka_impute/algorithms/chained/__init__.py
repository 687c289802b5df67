"""The loop that IRSSI and IRMI share: visit each column in turn, and model it from the others."""
