"""Each data set as labelled eye tiles. Layouts and sources are in docs/training.md."""
