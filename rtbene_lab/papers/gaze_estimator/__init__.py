"""GazeEstimator (Liu, Lee and Rajan, 2019): the point on a screen, from the eyes alone.

In the paper's order: `hourglass` and `localiser_recipe` find the eyes, `screen_recipe` cleans the
frames and trains, and `experiments` makes its tables. `screen_scenes` renders recordings to try
them on. The product runs the results, so it holds the network, in
`runtime.architectures.gaze_estimator`, and its inputs, in `screen.inputs`. The paper's data sets
are `datasets.gazecapture` and `datasets.w300_lp`.
"""
