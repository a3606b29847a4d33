"""Linear, logistic and multinomial regression."""
