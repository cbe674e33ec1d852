"""The camera model, head pose and eye patches. Metres and radians, in the optical frame."""
