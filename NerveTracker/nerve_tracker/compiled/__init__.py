"""What the numba kernels of every method share. Only code that computes a nerve imports this package."""
