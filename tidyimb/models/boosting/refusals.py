"""The libraries' arguments that the boosting engines do not pass on, each with the reason."""


def _by_name(reasons: dict[str, str]) -> dict[str, str]:
    return {name: reason for reason, names in reasons.items() for name in names.split()}


def _main(argument: str) -> str:
    return f"It is the model's own argument: boost_tree({argument}=...)."


_BOTH = {
    _main("trees"): "num_iterations num_iteration n_iter num_tree num_round num_rounds num_boost_round "
    "n_estimators max_iter",
    _main("learn_rate"): "learning_rate eta shrinkage_rate",
    _main("tree_depth"): "max_depth",
    _main("mtry"): "colsample_bynode feature_fraction_bynode sub_feature_bynode",
    _main("loss_reduction"): "gamma min_split_loss min_gain_to_split min_split_gain",
    _main("sample_size"): "subsample bagging_fraction sub_row bagging",
    _main("stop_iter"): "early_stopping_round early_stopping_rounds early_stopping n_iter_no_change",
    "Use `seed`, from which all the library's seeds follow.": "random_state random_seed bagging_seed "
    "feature_fraction_seed extra_seed data_random_seed",
    "The outcome decides it.": "num_class num_classes",
    "Set rows aside with `validation`.": "evals eval_set valids valid_sets watchlist",
    "Weigh the classes with add_case_weights(), which adjust_prior() can undo.": "is_unbalance unbalance "
    "class_weight sample_weight weight",
    "It would run code inside the fit. For another loss, use `loss`.": "callbacks obj fobj feval custom_metric",
    "Pass the arguments one by one, as in set_engine(..., **params).": "params",
}
_FILES = "It would read or write a file. Pass the rows to fit(), and keep the fit with save()."
_NETWORK = "It is for training over a network. To spread fits over machines, tune with `workers`."
_TYPES = "A column's type decides whether it is nominal. Convert numbers with factor()."

XGBOOST_REFUSALS = _by_name(
    _BOTH
    | {
        _main("min_n"): "min_child_weight",
        _FILES: "xgb_model model_in model_out model_dir save_name save_period data",
        _NETWORK: "dmlc_communicator dmlc_tracker_uri dmlc_tracker_port federated_server_address",
        _TYPES: "feature_types",
        'Choose a GPU with device="cuda".': "gpu_id predictor",
        "Only null and NaN are missing. Recode other values first.": "missing",
        "The fit starts from the constant that has the least loss.": "base_score base_margin",
        "Each round must add plain trees and leave the earlier ones alone, for submodels, early stopping and "
        "saving.": "updater process_type refresh_leaf multi_strategy rate_drop skip_drop one_drop sample_type "
        "normalize_type",
    }
)
LIGHTGBM_REFUSALS = _by_name(
    _BOTH
    | {
        _main("min_n"): "min_data_in_leaf min_data min_data_per_leaf min_child_samples min_samples_leaf",
        _FILES: "config config_file task data train valid test input_model init_model model_in output_model "
        "model_out output_result snapshot_freq save_period save_binary forcedsplits_filename forced_splits "
        "forcedbins_filename parser_config_file convert_model two_round header",
        _NETWORK: "machines nodes workers machine_list_filename machine_list_file num_machines "
        "local_listen_port port time_out tree_learner top_k pre_partition",
        _TYPES: "categorical_feature categorical_features cat_feature categorical_column",
        'For a GPU, use set_engine("xgboost", device="cuda").': "gpu_device_id gpu_platform_id gpu_use_dp num_gpu",
        "Only null and NaN are missing. Recode or impute values first.": "zero_as_missing use_missing",
        "The engine sets it, so that the fit is the same on any number of threads.": "force_row_wise "
        "is_enable_sparse histogram_pool_size feature_pre_filter",
        "Margins must stay log-odds, or on the scale of the outcome.": "sigmoid reg_sqrt",
        "Each round must add plain trees and leave the earlier ones alone, for submodels, early stopping and "
        "saving.": "linear_tree linear_lambda drop_rate max_drop skip_drop uniform_drop xgboost_dart_mode",
    }
)
