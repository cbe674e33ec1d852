"""The parts of the eye, and the pupil's centre."""
