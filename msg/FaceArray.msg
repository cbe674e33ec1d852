# The result of one search. The detector searches a few images a second, not each one.
# A search covers only the parts of the image that are due, so it may leave out a face that is there.
std_msgs/Header header  # That of the source image.
Face[] subjects         # Empty when no face was found.
