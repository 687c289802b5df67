import numpy as np
import pytest

from benchmarks.dense_jacobian import DenseCurvature, DenseLevenbergMarquardt, jacobian
from tests.neural.networks import random_problem
from weka_impute.neural.curvature import Curvature
from weka_impute.neural.network import Objective, TrainingSet, nguyen_widrow
from weka_impute.neural.rules import RULES, QuasiNewton


def differences(function, weights):
    """Central differences by each weight, along the last axis."""
    nudges = 1e-6 * np.eye(weights.shape[-1])
    return np.stack([(function(weights + nudge) - function(weights - nudge)) / 2e-6 for nudge in nudges], -1)


def run(rule, objective, weights, epochs):
    trainer = rule(objective, weights)
    for _ in range(epochs):
        trainer.step()
    return trainer


@pytest.mark.parametrize("decay", [0, 0.01])
def test_the_gradient_agrees_with_finite_differences(decay):
    objective, weights = random_problem(decay=decay)
    loss, gradient = objective.loss_and_gradient(weights)
    np.testing.assert_allclose(loss, objective.loss(weights))
    np.testing.assert_allclose(gradient, differences(objective.loss, weights), atol=1e-8)


def test_the_dense_jacobian_agrees_with_finite_differences():
    objective, weights = random_problem(networks=1)
    shape, inputs = objective.shape, objective.data.inputs
    numeric = differences(lambda point: shape.forward(point, inputs)[1].ravel(), weights)
    np.testing.assert_allclose(jacobian(shape, weights[0], inputs), numeric, atol=1e-8)


@pytest.mark.parametrize("even", [True, False])
@pytest.mark.parametrize(("rows", "inputs"), [(12, 3), (5, 9)])
def test_the_marquardt_system_is_solved_as_with_the_dense_jacobian(even, rows, inputs):
    objective, weights = random_problem(rows, inputs, even)
    assert objective.data.is_even == even
    side, damping = np.random.default_rng(1).normal(size=weights.shape), np.array([1e-3, 2.0])
    ours, dense = (kind.at(objective, weights).solve(side, damping) for kind in (Curvature, DenseCurvature))
    np.testing.assert_allclose(ours, dense, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("decay", [0, 0.01])
def test_a_marquardt_step_is_the_one_from_finite_differences(decay):
    objective, weights = random_problem(decay=decay, networks=1)
    data, roots = objective.data, np.sqrt(objective.importance)

    def residuals(point):
        errors = roots * (objective.shape.forward(point, data.inputs)[1] - data.targets)
        return np.concatenate([errors.ravel(), np.sqrt(decay * objective.totals) * point[0]])

    trainer, matrix = run(RULES["lm"], objective, weights, 1), differences(residuals, weights)
    damped = matrix.T @ matrix + 10 * trainer.damping * np.eye(weights.size)
    step = np.linalg.solve(damped, -matrix.T @ residuals(weights))
    np.testing.assert_allclose(trainer.weights[0] - weights[0], step, atol=1e-5)


def test_marquardt_epochs_follow_the_dense_ones():
    problem = random_problem(rows=30, networks=3)
    ours, dense = (run(rule, *problem, 8) for rule in (RULES["lm"], DenseLevenbergMarquardt))
    np.testing.assert_allclose(ours.weights, dense.weights, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "share"),
    [("gd", 0.7), ("gdm", 0.7), ("adaptive", 0.3), ("rprop", 0.1), ("cg", 0.1), ("bfgs", 0.02), ("lm", 0.01)],
)
def test_each_rule_lowers_the_loss(name, share):
    objective, weights = random_problem(rows=30)
    trainer = run(RULES[name], objective, weights, 100)
    np.testing.assert_allclose(trainer.loss, objective.loss(trainer.weights))
    assert (trainer.loss < share * objective.loss(weights)).all()


@pytest.mark.parametrize("name", RULES)
def test_a_network_trains_the_same_alone_as_in_a_batch(name):
    objective, weights = random_problem(rows=30, networks=3)
    together = run(RULES[name], objective, weights, 15)
    alone = run(RULES[name], objective.take(np.array([1])), weights[1:2], 15)
    np.testing.assert_allclose(alone.weights[0], together.weights[1], atol=1e-8)


@pytest.mark.parametrize("name", RULES)
def test_a_rule_stays_put_at_a_perfect_fit(name):
    objective = Objective.of(TrainingSet(np.eye(2), np.zeros((2, 1)), np.ones((2, 1))), 2)
    assert not run(RULES[name], objective, np.zeros((1, objective.shape.size)), 20).weights.any()


@pytest.mark.parametrize(
    ("name", "factor"), [("gd", 0.01), ("gdm", 0.001), ("adaptive", 0.01), ("rprop", None)]
)
def test_the_first_step_has_the_toolbox_size(name, factor):
    objective, weights = random_problem()
    gradient = objective.loss_and_gradient(weights)[1]
    expected = factor * gradient if factor else 0.07 * np.sign(gradient)
    np.testing.assert_allclose(weights - run(RULES[name], objective, weights, 1).weights, expected)


def test_the_adaptive_rate_undoes_a_step_that_is_too_long():
    objective, weights = random_problem()
    trainer = RULES["adaptive"](objective, weights)
    trainer.rate[0] = 100
    trainer.step()
    np.testing.assert_allclose(trainer.rate, [70, 0.0105])
    assert (trainer.weights == weights).all(axis=1).tolist() == [True, False]


def test_bfgs_heads_where_the_textbook_matrix_does():
    objective, weights = random_problem(rows=30, networks=1)
    trainer, inverse = QuasiNewton(objective, weights), np.eye(weights.size)
    for _ in range(10):
        before = trainer.weights[0], trainer.gradient[0]
        trainer.step()
        moved, change = trainer.weights[0] - before[0], trainer.gradient[0] - before[1]
        turn = np.eye(weights.size) - np.outer(moved, change) / (moved @ change)
        inverse = turn @ inverse @ turn.T + np.outer(moved, moved) / (moved @ change)
    np.testing.assert_allclose(trainer.direction[0], -inverse @ trainer.gradient[0], atol=1e-9)


def test_bfgs_goes_on_once_its_history_is_full():
    class Forgetful(QuasiNewton):
        history = 4

    problem = random_problem(rows=30)
    assert (run(Forgetful, *problem, 30).loss < run(Forgetful, *problem, 8).loss).all()


def test_nguyen_widrow_scales_each_unit_to_the_range_of_the_inputs():
    shape = random_problem()[0].shape
    weights = nguyen_widrow(shape, np.array([[0, 0, 0], [4.0, 4, 4]]), np.random.default_rng(0))
    lengths = np.linalg.norm(shape.split(weights[None])[0][0, :-1], axis=0)
    np.testing.assert_allclose(lengths, 0.7 * 4 ** (1 / 3) / 2)
