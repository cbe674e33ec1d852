"""The papers' networks, which users can load from `.safetensors` files."""
