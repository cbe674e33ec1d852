# One closure of the eyes, sent when it has ended.
uint8 BLINK=0
uint8 WINK=1
uint8 LONG_CLOSURE=2  # Shut for longer than the parameter max_blink_duration.
uint8 LOST_CLOSURE=3  # A long closure that could be followed no further: the eyes may still be shut.
std_msgs/Header header         # That of the image on which the event became known.
string id                      # As in `subjects`.
uint8 kind                     # One of the above.
builtin_interfaces/Time start  # When the lids began to close, on the images' clock.
float64 duration               # Seconds from then until they had reopened, or were last seen shut.
bool ongoing                   # A long closure is also sent once while it lasts, with this set.
