# One person's head, and how well it is seen.
string id
geometry_msgs/Pose pose  # The frame face_<id>, as in Subject.

# These are negative where the landmark network cannot tell; the default one can.
float32 uncertainty     # Radians that hold the whole rotation's error 68% of the time.
float32 left_eye_seen   # The chance that the person's own left eye shows, 0 to 1.
float32 right_eye_seen
