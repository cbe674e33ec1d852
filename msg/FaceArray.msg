# The result of one search. The detector searches a few images a second, not each one.
std_msgs/Header header  # That of the source image.
Face[] subjects         # Empty when no face was found.
