# Sent for every processed image.
std_msgs/Header header  # That of the source image: its capture time and optical frame.
Head[] subjects         # Empty when nobody is in view.
