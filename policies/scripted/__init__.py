"""The scripted baselines, compiled."""
