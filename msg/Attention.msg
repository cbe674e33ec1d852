# What one person looks at in one image.
# Where `subjects/direction` has the status BY_HEAD, this rests on the head and not on the eyes.
uint8 UNKNOWN=0  # The eyes have been closed for longer than a blink.
uint8 NOTHING=1  # None of the known targets.
uint8 CAMERA=2   # Eye contact.
uint8 PERSON=3
uint8 OBJECT=4
uint8 FACING=5   # Toward the camera, but the eyes are not seen well enough for eye contact.
string id            # As in `subjects`.
uint8 kind           # One of the above.
string target        # The other person's id, or the object's TF frame; otherwise empty.
float32 probability  # That this is right, given the gaze's uncertainty; 0 to 1.
float32 duration     # Seconds since the look began. Blinks do not end it.
bool mutual          # Whether the person who is looked at looks back.
