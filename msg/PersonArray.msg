# Sent for every processed image.
std_msgs/Header header  # That of the source image.
Person[] subjects       # Empty when nobody is in view.
string[] known          # Each `person` who is remembered: in view, gone lately, or named.
string[] known_names    # The name of each of those, or empty.
