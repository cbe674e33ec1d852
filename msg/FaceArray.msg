# The result of one search. The detector searches a few images a second, not each one.
# In images over about 750 pixels wide, a small face may show in only every third search.
std_msgs/Header header  # That of the source image.
Face[] subjects         # Empty when no face was found.
