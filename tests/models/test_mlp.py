import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import score, simulated
from tidyimb.models.neural.network import ACTIVATIONS
from tidyimb.models.neural.training import class_losses

DATA = simulated(160, 40, columns=3)
IS_EVENT = (DATA["y"] == "b").to_numpy()


def quick(engine="nnet", **arguments):
    return ti.mlp(engine=engine, epochs=10, seed=1).set_args(**arguments)


def chances(spec, data=DATA, **options):
    return spec.fit("y ~ .", data, **options).predict(data, "prob")[".pred_b"].to_numpy()


def unscaled(data):
    return data.with_columns(pl.col("x1") * 1e5 + 1e9, pl.col("x2") * 1e-6)


class TestDefaults:
    @pytest.mark.parametrize(("others", "events"), [(194, 6), (199_000, 1_000)])
    def test_a_rare_event_and_unscaled_columns_do_not_collapse_it(self, others, events):
        train, test = (unscaled(simulated(*counts)) for counts in ((others, events), (4_000, 1_000)))
        fit = ti.mlp(seed=1).fit("y ~ .", train)
        # The best possible is Φ(1) = 0.841.
        assert score(ti.roc_auc(fit.augment(test), "y")) > (0.75 if events < 10 else 0.825)
        assert fit.augment(train)[".pred_b"].mean() == pytest.approx(events / train.height, rel=0.25)

    @pytest.mark.parametrize("boundary", ["xor", "circle"])
    def test_it_learns_a_curved_boundary_from_few_rows(self, boundary):
        train, test = (ti.simulate_imbalanced(n, 0.2, boundary, 0.02, seed=n) for n in (200, 1_000))
        assert score(ti.roc_auc(ti.mlp(seed=1).fit("class ~ .", train).augment(test), "class")) > 0.95

    @pytest.mark.parametrize("unit", [1e-200, 1e200])
    def test_units_do_not_matter(self, unit):
        rescaled = DATA.with_columns(pl.col("x1") * unit)
        assert chances(quick(), rescaled) == pytest.approx(chances(quick()), abs=1e-4)

    def test_a_collapse_is_reported(self):
        with pytest.warns(ti.TidyimbWarning, match="same prediction.*lower `penalty`"):
            found = chances(quick("brulee", penalty=10, epochs=60))
        assert found == pytest.approx(0.2, abs=0.01)


class TestArguments:
    def test_a_linear_network_without_a_penalty_is_logistic_regression(self):
        network = quick(activation="linear", penalty=0, epochs=200, batch_size=200)
        assert chances(network) == pytest.approx(chances(ti.logistic_reg()), abs=2e-3)

    @pytest.mark.parametrize(("engine", "penalty"), [("nnet", 20), ("brulee", 0.2)])
    def test_the_scale_of_the_penalty(self, engine, penalty):
        # Two weights with the product b cost at least 2|b|, so the slope shrinks by 20 / 200.
        spec = quick(engine, hidden_units=1, activation="linear", penalty=penalty, epochs=300, batch_size=200)
        line = DATA.select("x1", y=pl.col("x1"))
        found = spec.fit("y ~ .", line).augment(line)
        assert found[".pred"].std() / line["y"].std() == pytest.approx(0.9, abs=2e-3)

    @pytest.mark.parametrize("activation", ACTIVATIONS)
    def test_numpy_predicts_what_torch_trained(self, activation):
        # A rate that has fallen to almost 0 leaves the last epoch's loss as that of the final network.
        fit = quick(activation=activation, hidden_units=[5, 3], epochs=30, batch_size=200).fit("y ~ .", DATA)
        assert score(ti.mn_log_loss(fit.augment(DATA), "y")) == pytest.approx(
            fit.history()["training"][-1], abs=2e-4
        )
        assert f"3-5-3-1 network of {activation} units, with 42 weights" in repr(fit)

    def test_dropout_acts_only_in_training(self):
        plain, dropped = (quick(dropout=share).fit("y ~ .", DATA) for share in (0, 0.8))
        assert dropped.history()["training"][-1] > plain.history()["training"][-1] + 0.01
        assert dropped.augment(DATA).equals(quick(dropout=0.8).fit("y ~ .", DATA).augment(DATA))

    def test_importance_finds_the_column_that_matters(self):
        data = DATA.with_columns(pl.col("x1").reverse(), x3=pl.lit(2.0))
        noise, signal, constant = quick().fit("y ~ .", data).extract_fit_engine().importance()
        assert signal > 2 * noise > constant == 0

    def test_layers_and_the_loss_can_be_tuned(self):
        spec = quick(hidden_units=[ti.tune(), 2], loss=ti.focal_loss(ti.tune()))
        final = ti.workflow("y ~ .", spec).finalize_workflow({"hidden_units": 3, "gamma": 1})
        assert final.model == quick(hidden_units=(3, 2), loss=ti.focal_loss(1))

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ({"hidden_units": []}, "at least one layer"),
            ({"hidden_units": [4, 0]}, "`hidden_units` must be a whole number"),
            ({"hidden_units": [10**6, 10**6]}, "fewer hidden_units"),
            ({"activation": "rellu"}, "Did you mean 'relu'"),
            ({"dropout": 1}, "below 1"),
            ({"loss": "focal"}, "a loss such as focal_loss"),
            ({"validation": 0, "stop_iter": 3}, "needs a holdout"),
            ({"batch_size": 0}, "`batch_size` must be"),
            ({"MaxNWts": 10}, "has 81 weights"),
            ({"trace": True}, "cannot use trace=True"),
            ({"learn_rate": 1e30, "activation": "relu"}, "diverged.*Lower learn_rate"),
            ({"learn_rate": 1e300}, "diverged"),
            ({"device": "cuda:99"}, "cannot use device='cuda:99'.*device=\"cpu\""),
            ({"device": "gpu"}, "cannot use device='gpu'"),
            ({"device": "meta"}, "cannot use device='meta'"),
            ({"device": 1.5}, "`device` must be a name"),
        ],
    )
    def test_bad_arguments(self, arguments, message):
        with pytest.raises(ti.TidyimbError, match=message):
            quick(**arguments).fit("y ~ .", DATA)


class TestLosses:
    def test_the_focal_loss_by_hand(self):
        outputs = torch.tensor([[np.log(3)], [np.log(3)]])  # the second class has 0.75
        found = class_losses(outputs, torch.tensor([1.0, 0.0]), focus=2)
        assert found.tolist() == pytest.approx([-(0.25**2) * np.log(0.75), -(0.75**2) * np.log(0.25)])

    @pytest.mark.parametrize("width", [1, 3])
    @pytest.mark.parametrize("gamma", [0, 0.5, 2])
    def test_gradients_match_finite_differences(self, gamma, width):
        outputs = torch.tensor(np.random.default_rng(0).normal(0, 2, (6, width)), requires_grad=True)
        codes = (torch.arange(6) % max(width, 2)).double()
        class_losses(outputs, codes, gamma).sum().backward()
        for column, step in enumerate(1e-6 * torch.eye(width, dtype=torch.float64)):
            up, down = (class_losses(outputs.detach() + sign * step, codes, gamma) for sign in (1, -1))
            assert outputs.grad[:, column].tolist() == pytest.approx(((up - down) / 2e-6).tolist(), abs=1e-7)

    @given(st.floats(0, 10), st.floats(-1e6, 1e6), st.sampled_from([1, 3]))
    def test_gradients_are_always_finite(self, gamma, output, width):
        rows = [[value, 0, -value][:width] for value in (output, 0.0, 20.0, 200.0, 1e30) for _ in range(2)]
        outputs = torch.tensor(rows, requires_grad=True)
        class_losses(outputs, torch.arange(10.0) % 2, gamma).sum().backward()
        assert outputs.grad.isfinite().all()

    @pytest.mark.parametrize("loss", [ti.focal_loss(0), ti.focal_loss(0, 0.5), ti.weighted_cross_entropy(1)])
    def test_a_neutral_loss_is_the_ordinary_one(self, loss):
        assert (chances(quick(loss=loss)) == chances(quick())).all()

    @pytest.mark.parametrize("levels", [["a", "b"], ["b", "a"]])
    def test_class_factors_weigh_the_event_and_multiply_case_weights(self, levels):
        data = ti.factor(DATA, "y", levels)
        expected = chances(quick(), data, event="b", case_weights={"b": 6})
        assert expected.mean() > 0.3
        for loss in (ti.weighted_cross_entropy(3), ti.focal_loss(0, 0.75)):
            found = chances(quick(loss=loss), data, event="b", case_weights={"b": 2})
            assert found == pytest.approx(expected, abs=1e-4)

    def test_the_history_is_the_weighted_focal_loss(self):
        fit = quick(loss=ti.focal_loss(2, 0.75), epochs=30, batch_size=200).fit("y ~ .", DATA)
        p = fit.augment(DATA)[".pred_b"].to_numpy()
        own = np.where(IS_EVENT, p, 1 - p)
        expected = np.average(-((1 - own) ** 2) * np.log(own), weights=np.where(IS_EVENT, 3, 1))
        assert fit.history()["training"][-1] == pytest.approx(expected, abs=1e-4)

    def test_regression_refuses_a_loss(self):
        with pytest.raises(ti.ArgumentError, match="is for classification"):
            quick(loss=ti.focal_loss()).fit("x1 ~ x2", DATA)


class TestEarlyStopping:
    def test_only_large_data_get_a_holdout_unasked(self):
        small, large = (quick(epochs=2).fit("y ~ .", d).history() for d in (DATA, simulated(1_800, 200)))
        assert small.columns == ["iteration", "training"]
        assert large.columns == ["iteration", "training", "validation"]
        assert large["iteration"].to_list() == [1, 2]

    def test_copies_from_a_sampler_do_not_reach_the_holdout(self):
        noise = simulated(285, 15, columns=10, shift=0)
        spec = quick(epochs=100, penalty=0, validation=0.3, stop_iter=15)
        history = ti.workflow(ti.recipe("y ~ .").step_upsample(), spec).fit(noise).history()
        assert history["training"][-1] < 0.2 < 0.7 < history["validation"][-1]
        assert history.height == history["validation"].arg_min() + 1 + 15

    def test_the_best_epoch_is_kept(self):
        noise = simulated(100, 100, columns=10, shift=0)
        spec = quick(epochs=100, penalty=0, validation=0.3)
        assert (
            chances(spec.set_args(stop_iter=20), noise) == chances(spec.set_args(stop_iter=40), noise)
        ).all()


class TestTorch:
    def test_its_settings_are_left_alone_and_do_not_matter(self):
        data, threads, found = simulated(3_000, 1_000, columns=30), torch.get_num_threads(), []
        for count in (1, 3):
            torch.set_num_threads(count)
            state = torch.manual_seed(count).get_state()
            with torch.inference_mode(count == 3):
                found.append(chances(quick(epochs=2, hidden_units=64, dropout=0.1, batch_size=4_000), data))
            assert torch.get_num_threads() == count
            assert torch.get_rng_state().equal(state)
        torch.set_num_threads(threads)
        assert (found[0] == found[1]).all()

    @pytest.mark.parametrize("make", [ti.mlp, ti.aann])
    def test_without_it_the_error_says_what_to_install(self, make, monkeypatch):
        monkeypatch.setitem(sys.modules, "torch", None)
        with pytest.raises(ti.TidyimbError, match=r'pip install "\.\[torch\]"'):
            make().fit("y ~ .", DATA)

    def test_specs_and_predictions_do_not_import_it(self):
        fits = [
            spec.fit("y ~ .", DATA) for spec in (quick(), ti.aann(epochs=2), ti.isolation_forest(trees=3))
        ]
        code = (
            "import pickle, sys, tidyimb as ti; repr(ti.mlp().set_engine('brulee', device='cuda')); ti.aann();"
            "fits, data = pickle.load(sys.stdin.buffer); [fit.augment(data) for fit in fits];"
            "assert not {'torch', 'sklearn'} & set(sys.modules)"
        )
        subprocess.run([sys.executable, "-c", code], input=pickle.dumps((fits, DATA)), check=True)

    def test_a_fit_keeps_no_rows(self):
        spec = quick(epochs=2, validation=0)
        small, large = (len(pickle.dumps(spec.fit("y ~ .", simulated(n, n)))) for n in (120, 6_000))
        assert large < small + 500  # the training summary gains its last bins
