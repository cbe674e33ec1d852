# Where one person's gaze meets the screen's plane, in one image.
string id       # As in `subjects`.
bool valid      # False with no gaze, or one that leads away from the plane. The rest is then zero.
bool on_screen  # Whether the point lies inside the screen's picture.
float32 x       # Metres from the picture's left edge, as its viewer sees it.
float32 y       # Metres down from its top edge.
float32 column  # The same point in pixels.
float32 row
geometry_msgs/Point position  # The same point in the camera's optical frame.
