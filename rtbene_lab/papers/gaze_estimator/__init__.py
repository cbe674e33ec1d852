"""GazeEstimator (Liu, Lee and Rajan, 2019)."""
