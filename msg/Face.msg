# A place where the detector proposes a face.
string id      # Its rank in this message ("d0", "d1", ...). Lasting ids are those of `subjects`.
Box box
float32 roll   # Radians, clockwise in the image.
float32 score  # The detector's confidence, 0 to 1.
