"""The mathematics of the methods that need more than one file."""
