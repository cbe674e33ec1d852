# Where one person looks in one image, in the camera's optical frame (x right, y down, z away).
uint8 OK=0
uint8 EYES_CLOSED=1
uint8 EYES_UNSEEN=2
uint8 LIDS_MOVING=3  # Closing or opening, which looks like a look down.
uint8 BY_HEAD=4      # On `subjects/direction` only: valid, but it is where the head points.
string id          # As in `subjects`.
bool valid         # If not, direction and uncertainty are zero.
uint8 status       # OK, or why the gaze is not valid.
bool eyes_checked  # False if the blink estimator did not answer, so that the eyes may be closed.
geometry_msgs/Point origin       # Between the eyes, in metres.
geometry_msgs/Vector3 direction  # Unit vector. (0, 0, -1) looks into the lens from mid-image.
float32 uncertainty              # Radians: the true direction is within this 68% of the time.
