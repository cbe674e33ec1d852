"""One person's gaze: the fit, stored profiles, and the window of dots."""
