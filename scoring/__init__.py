"""Scorers, payment rules and the decision report. Nothing here knows of episodes."""
