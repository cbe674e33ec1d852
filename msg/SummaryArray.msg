# Sent once a second while images come, and when they stop.
std_msgs/Header header  # That of the last image.
Summary[] subjects      # In order of appearance. Those gone for over 60 s are dropped in time.
