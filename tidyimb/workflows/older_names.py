"""Names that R has retired, but that course material still uses."""

from tidyimb.workflows import fitted

pull_workflow_fit = fitted.extract_fit_parsnip
pull_workflow_spec = fitted.extract_spec_parsnip
pull_workflow_preprocessor = fitted.extract_preprocessor
pull_workflow_prepped_recipe = fitted.extract_recipe
extract_model = fitted.extract_fit_engine
