"""Finding what is wrong with weights: faults at rest and in poses, and the range-of-motion test."""
