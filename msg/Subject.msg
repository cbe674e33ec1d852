# One tracked person in one image.
string id  # Stays the same while the person is followed. Unique across cameras and restarts.
Box box    # Round the face.

# Pixels in the source image, in REP-155's order: dlib's 68 points, then the right and left pupil.
# The pupils are approximated by the centres of the eye openings.
float32[70] landmarks_x
float32[70] landmarks_y

# The frame face_<id> in the camera's optical frame, in metres. It lies between the eyes, with x out
# of the face, y to the subject's left and z toward the crown.
geometry_msgs/Pose head
float64 head_size 1.0  # As a multiple of an average adult's: from depth, or the eye distance.

EyeCrop eyes
