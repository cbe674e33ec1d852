# One person's episodes of one kind.
float32 NO_FIGURE=-1.0
uint8 kind             # As in Episode.
string target          # For LOOK_AT_TARGET, its name; otherwise empty.
uint32 count
# These two are NO_FIGURE while they would rest on under 10 s, and so is the mean of no episode.
float32 share          # Of the time with a gaze; for closures, of the time with readable eyes.
float32 mean_duration  # Seconds.
