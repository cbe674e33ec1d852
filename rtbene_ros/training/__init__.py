"""Data sets, the eye renderer, the training loop and evaluation."""
