# The eyes of one person in one image.
string id       # As in `subjects`.
EyeState eyes   # Both together: open during a wink.
EyeState left   # The subject's own left.
EyeState right

# Over the last 60 s, counting only the time in which the eyes were seen.
float32 blink_rate     # Blinks per minute.
float32 mean_duration  # Of those blinks, in seconds; 0 if there were none.
float32 perclos        # Share of the time with the eyes closed, 0 to 1.
