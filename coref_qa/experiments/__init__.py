"""Training and evaluation as Hydra configs describe them, and the folders that they leave."""
