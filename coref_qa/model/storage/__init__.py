"""A model's description, its files, and where they are found."""
