"""The networks: each family gives losses for a target, a vector for a text, and a decoding step."""
