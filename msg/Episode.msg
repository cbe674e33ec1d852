# A stretch of time in which one person did one thing, sent soon after its end.
uint8 BLINK=0
uint8 WINK=1
uint8 LONG_CLOSURE=2
uint8 FIXATION=3
uint8 EYE_CONTACT=4     # A look into the camera. The four looks exclude each other.
uint8 LOOK_AT_TARGET=5
uint8 LOOK_AT_PERSON=6
uint8 LOOK_AWAY=7       # At none of those.
uint8 MUTUAL_GAZE=8     # It lies within a look at a person.
uint8 UNREADABLE=9      # The face was seen, and its eyes could not be read.
std_msgs/Header header           # That of the last image before it became known.
string id                        # As in `subjects`.
uint8 kind                       # One of the above.
string target                    # The target's name, or the other person's id; otherwise empty.
builtin_interfaces/Time start    # On the images' clock.
float64 duration                 # Seconds.
bool cut                         # Its end was not seen: it lasted this long at least.
geometry_msgs/Vector3 direction  # A fixation's mean gaze, as in Gaze; otherwise zero.
