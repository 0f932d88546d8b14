"""What the models of a review are given to read."""
