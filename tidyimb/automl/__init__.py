"""`auto_ml`: a portfolio of models, raced, bagged and blended."""
