"""Eye state, blink events and statistics."""
