"""The parts of the `auto` method: mixtures, forests on their completions, and a blend for each column."""
