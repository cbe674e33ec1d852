# The eyes of one person in one image.
float32 NO_RATE=-1.0
string id       # As in `subjects`.
EyeState eyes   # Both together: open during a wink.
EyeState left   # The subject's own left.
EyeState right

# As on subjects/blink_statistics, which also says how much time they cover.
float32 blink_rate     # Blinks per minute; NO_RATE until the eyes have been read for 10 s.
float32 mean_duration  # Of those blinks, in seconds; 0 if there were none.
float32 perclos        # Share of the time with the eyes closed, 0 to 1.
