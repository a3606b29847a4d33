"""Why a fit predicts what it does: Shapley values, partial dependence, and the inputs for other tools."""
