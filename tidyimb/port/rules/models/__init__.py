"""R's own models, and the parts of tidymodels that tidyimb has in another form."""
