"""The two papers, as their authors describe them."""
