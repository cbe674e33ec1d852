# Sent at every change, and kept for late subscribers (transient local).
Profile[] subjects
