"""Time glasstorch beside PyTorch and plain NumPy. See docs/testing.md."""
