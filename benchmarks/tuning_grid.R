# The grid of suites/tuning.py in tidymodels, on two workers. Prints the best mean ROC AUC.
suppressPackageStartupMessages({library(tidymodels); library(themis)})
future::plan(future::multisession, workers = 2)

data <- read.csv(commandArgs(TRUE)[1], na.strings = "", stringsAsFactors = TRUE) |>
  select(-id) |>
  drop_na(bmi) |>
  mutate(stroke = factor(stroke, levels = c(1, 0)))
set.seed(1)
folds <- suppressWarnings(vfold_cv(data, v = 5, strata = stroke, pool = 0))
steps <- recipe(stroke ~ ., data) |>
  step_unknown(smoking_status) |>
  step_dummy(all_nominal_predictors()) |>
  step_normalize(all_numeric_predictors()) |>
  step_smote(stroke, over_ratio = tune())
model <- boost_tree("classification", trees = tune(), tree_depth = tune()) |> set_engine("xgboost", nthread = 1)
grid <- expand_grid(over_ratio = c(0.25, 1), tree_depth = c(2, 4, 6), trees = c(25, 50, 100, 200))
results <- tune_grid(workflow(steps, model), folds, grid = grid, metrics = metric_set(roc_auc))
cat(show_best(results, metric = "roc_auc")$mean[1])
