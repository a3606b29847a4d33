"""Post-processing: from a model's probabilities to better ones, and to decisions. R's tailor and probably."""
