# The state of one eye, or of both together.
uint8 UNKNOWN=0  # Covered, turned away or out of the image. The other fields then mean nothing.
uint8 OPEN=1
uint8 CLOSED=2
uint8 state          # One of the above.
float32 probability  # Of being closed, 0 to 1.
float32 openness     # Gap between the lids: 0 is shut, 1 is 10 mm or more.
