"""Where on a screen a person looks."""
