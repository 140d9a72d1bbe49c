"""Learning dynamics through a Kalman filter: what `Flow`, `DelayMap` and `Linear` share."""
