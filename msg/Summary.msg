# One person's figures, since they were first seen while anybody subscribed.
float32 NO_FIGURE=-1.0
string id                  # As in `subjects`.
float64 time_seen          # Seconds.
float64 time_readable      # Of those, with eyes that were read as open or closed.
float64 time_with_gaze     # Of those, in looks, which last through blinks.
float32 blink_rate         # Blinks per readable minute; NO_FIGURE until 10 s are readable.
float32 perclos            # Share of the readable time with closed eyes; NO_FIGURE likewise.
EpisodeFigures[] episodes  # For each kind, and for each target that was looked at.
