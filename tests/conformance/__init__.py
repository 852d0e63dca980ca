"""Replay PyTorch's own operator test inputs on both libraries. See docs/testing.md."""
