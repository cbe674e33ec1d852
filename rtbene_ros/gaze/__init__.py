"""Where a person looks."""
