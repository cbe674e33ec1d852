# Who one face is. No message carries a descriptor.
string id      # As in `subjects`.
string person  # The same after an absence; empty until it is known. A legal ROS name, unique across
               # cameras and restarts, and permanent for somebody who has a name.
string name    # The one that a user gave; otherwise empty.
bool picture   # It shows no life, as a poster: it is no person, and looks at nothing.
