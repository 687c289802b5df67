"""The three-layer perceptron of Silva-Ramírez et al. (2011): its training rules and its model selection."""
