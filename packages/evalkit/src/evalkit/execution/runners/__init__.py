"""Ways to run a bug's tests. A toolchain is shared, and each thread has a runner of its own."""
