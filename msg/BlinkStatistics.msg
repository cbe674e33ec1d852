# One person's blinks over the parameter statistics_window. Only the time in which their eyes
# could be read counts.
float32 NO_RATE=-1.0
string id              # As in `subjects`.
float32 covered        # Seconds that these figures rest on.
float32 blink_rate     # Blinks per minute; NO_RATE until 10 s are covered.
float32 mean_duration  # Of those blinks, in seconds; 0 if there were none.
float32 perclos        # Share of the time with the eyes closed, 0 to 1.
