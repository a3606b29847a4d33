"""Ridge and logistic regression on a smooth kernel."""
