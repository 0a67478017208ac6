"""Training with Stable-Baselines3, and export to plain weights."""
