"""The record of a game: its events, the hash-chained file that holds them, and the story that they tell."""
