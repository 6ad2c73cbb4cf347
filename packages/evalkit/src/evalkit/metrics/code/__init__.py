"""When two pieces of code are the same: by their tokens, or by their syntax trees."""
