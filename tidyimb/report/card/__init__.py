"""`model_card`: one page about a fit, for those who will use it or approve it."""
