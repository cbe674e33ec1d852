# Sent for every processed image, while anybody subscribes.
std_msgs/Header header          # That of the source image.
geometry_msgs/Point[] corners   # Of the screen in that frame, clockwise from the top left. Empty
                                # while its TF frame is missing.
ScreenPoint[] subjects          # Empty when nobody is in view.
