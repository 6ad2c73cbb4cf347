"""From a trained network to its predictions."""
