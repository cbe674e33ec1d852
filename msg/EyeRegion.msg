# The parts of one eye in one image.
uint8 SKIN=0
uint8 SCLERA=1
uint8 IRIS=2    # With the pupil.
uint8 EYELID=3  # Of a closed eye only.
uint8 state             # As in EyeState, by these masks. If unknown, the rest is empty.
sensor_msgs/Image mask  # mono8, one of the above for each pixel of a small, level view of the eye.
float64[9] to_image     # Row-major 3x3 homography, from the mask's pixels to the source image's.
bool pupil_found
float32 pupil_x         # Its centre, in the source image's pixels.
float32 pupil_y
float32 opening_mm      # Between the lids, as the camera sees them.
