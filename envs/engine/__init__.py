"""The rules of the game, compiled: one file for each phase. `step.py` puts them in order."""
