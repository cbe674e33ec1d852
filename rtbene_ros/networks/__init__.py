"""Torch definitions. Imported only when torch is used."""
