"""Scoring the product, and its peers, on held-out people."""
