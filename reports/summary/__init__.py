"""What a report on a debate or a review says, and in which order. Each format only lays it out."""
