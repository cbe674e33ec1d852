# A gaze profile that is in use.
string id             # As in `subjects`; empty for everybody who has none of their own.
string name
float32 eye_distance  # Metres between the pupils; 0 if the profile does not say.
