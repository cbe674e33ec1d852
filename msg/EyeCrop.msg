# A small picture of both eyes, with the geometry needed to cut normalised patches from it.
sensor_msgs/Image image  # bgr8; shrunk to at most 1.6 pixels per millimetre.
Box box                  # The part of the source image that it shows.
float64[9] projection    # Row-major 3x3, from points in the optical frame to its own pixels.
geometry_msgs/Point left_eye   # Metres: midway between the corners of the subject's left eye.
geometry_msgs/Point right_eye  # Metres.
