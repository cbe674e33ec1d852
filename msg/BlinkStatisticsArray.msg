# Sent for every processed image.
std_msgs/Header header      # That of the source image.
BlinkStatistics[] subjects  # Empty when nobody is in view.
