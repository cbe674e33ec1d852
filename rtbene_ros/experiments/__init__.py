"""The papers' experiments: each trains its networks, scores them and writes its tables."""
