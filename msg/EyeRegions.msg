# The parts of one person's eyes. Left and right are the subject's own.
string id  # As in `subjects`.
EyeRegion left
EyeRegion right
