"""The paper's seven training rules, with the default settings of the MATLAB toolbox that it used."""

from typing import ClassVar, Literal

import numpy as np

from weka_impute.neural.curvature import Curvature, curvature_cells
from weka_impute.neural.network import Objective, Reals, Shape
from weka_impute.table import Ints, Mask

RuleName = Literal["gd", "gdm", "adaptive", "rprop", "cg", "bfgs", "lm"]


class Rule:
    """Moves a batch of networks downhill, one epoch for each call of `step`.

    `weights`, `loss` and `gradient` describe where the networks stand. No network affects another.
    """

    def __init__(self, objective: Objective, weights: Reals) -> None:
        self.objective = objective
        self._move(weights)
        self._begin()

    def step(self) -> None:
        raise NotImplementedError

    @classmethod
    def cells(cls, shape: Shape, rows: int, even: bool) -> int:
        """About how many numbers the training of one network holds at a time."""
        return 8 * shape.size + rows * (2 * shape.hidden + 3 * shape.outputs)

    def _begin(self) -> None:
        """Set up what the rule remembers between steps."""

    def _move(self, weights: Reals) -> None:
        self.weights = weights
        self.loss, self.gradient = self.objective.loss_and_gradient(weights)


class GradientDescent(Rule):
    """A fixed rate. It remembers nothing about its training rows, so it can also learn from mini-batches."""

    rate = 0.01
    momentum = 0.0

    def _begin(self) -> None:
        self.velocity = np.zeros_like(self.weights)

    def step(self) -> None:
        self._move(self._advance(self.rate))

    def step_towards(self, objective: Objective, rate: float, longest: float) -> None:
        """A step that is cut off at length `longest`, after which `objective` gives the gradient."""
        lengths = np.sqrt(np.vecdot(self.gradient, self.gradient))[:, None]
        self.objective = objective
        self._move(self._advance(longest / np.maximum(lengths, longest / rate)))

    def _advance(self, rate: Reals | float) -> Reals:
        self.velocity *= self.momentum
        self.velocity -= rate * (1 - self.momentum) * self.gradient
        return self.weights + self.velocity


class Momentum(GradientDescent):
    """Gradient descent along a running mean of the gradients."""

    momentum = 0.9


class AdaptiveRate(Rule):
    """The rate grows after a gain. A step that adds over 4% to the loss is undone, and the rate shrinks."""

    def _begin(self) -> None:
        self.rate = np.full(len(self.weights), 0.01)

    def step(self) -> None:
        weights, loss, gradient = self.weights, self.loss, self.gradient
        self._move(weights - self.rate[:, None] * gradient)
        undone = ~(self.loss <= 1.04 * loss)
        self.rate *= np.select([undone, self.loss < loss], [0.7, 1.05], 1.0)
        for new, old in ((self.weights, weights), (self.loss, loss), (self.gradient, gradient)):
            new[undone] = old[undone]


class Resilient(Rule):
    """RProp: each weight has its own step, which grows while its derivative keeps its sign."""

    def _begin(self) -> None:
        self.sizes = np.full_like(self.weights, 0.07)
        self.signs = np.zeros_like(self.weights)

    def step(self) -> None:
        signs = np.sign(self.gradient)
        agreement = signs * self.signs
        self.sizes = np.minimum(self.sizes * np.select([agreement > 0, agreement < 0], [1.2, 0.5], 1.0), 50)
        self.signs = signs
        self._move(self.weights - signs * self.sizes)


class _LineSearching(Rule):
    """Base of the rules that choose a direction and then search along it."""

    def _begin(self) -> None:
        self.direction = -self.gradient
        self.reach = 1 / np.maximum(np.linalg.norm(self.gradient, axis=1), 1)
        self.moving = np.arange(len(self.weights))
        self.steepest = np.ones(len(self.weights), bool)

    def _search(self) -> Reals:
        """Move to a lower point, by parabolic interpolation; return the multiple of the direction taken."""
        slopes = np.vecdot(self.gradient, self.direction)
        taken, lowest, checkpoint = np.zeros_like(slopes), self.loss.copy(), self.reach.copy()
        open_ = self.moving
        for attempt in range(12):
            if not len(open_):
                break
            length, slope = checkpoint[open_], slopes[open_]
            points = self.weights[open_] + length[:, None] * self.direction[open_]
            loss = self.objective.take(open_).loss(points)
            gained = loss < np.minimum(lowest[open_], self.loss[open_] + 1e-4 * length * slope)
            taken[open_[gained]], lowest[open_[gained]] = length[gained], loss[gained]
            bend = np.maximum(loss - self.loss[open_] - length * slope, 1e-300)
            checkpoint[open_] = length * np.clip(-slope * length / 2, 0.1 * bend, 4 * bend) / bend
            if attempt:
                open_ = open_[taken[open_] == 0]
        # A network that finds nothing lower even straight downhill is at a minimum.
        self.moving = self.moving[((taken > 0) | ~self.steepest)[self.moving]]
        if taken.any():
            self._move(self.weights + taken[:, None] * self.direction)
        return taken

    def _turn(self, direction: Reals, restart: Mask) -> None:
        """Take the new direction, or the steepest if it does not lead downhill."""
        self.steepest = restart | ~(np.vecdot(direction, self.gradient) < 0)
        self.direction = np.where(self.steepest[:, None], -self.gradient, direction)


class FletcherReeves(_LineSearching):
    """Conjugate gradients, restarted after as many steps as there are weights."""

    steps = 0

    def step(self) -> None:
        before = np.maximum(np.vecdot(self.gradient, self.gradient), 1e-300)
        taken = self._search()
        self.steps += 1
        carried = np.vecdot(self.gradient, self.gradient) / before
        restart = (taken == 0) | (self.steps % self.weights.shape[1] == 0)
        self._turn(carried[:, None] * self.direction - self.gradient, restart)
        self.reach = np.where(taken > 0, taken, self.reach)


class QuasiNewton(_LineSearching):
    """BFGS. The inverse Hessian is I + the sum of s v' + v s' over the steps, and is never formed.

    That is exact, and takes memory in proportion to the number of weights instead of its square. The sum
    starts afresh after `history` steps, the length of the paper's longest run.
    """

    history: ClassVar[int] = 300

    @classmethod
    def cells(cls, shape: Shape, rows: int, even: bool) -> int:
        return super().cells(shape, rows, even) + 2 * cls.history * shape.size

    def _begin(self) -> None:
        super()._begin()
        self.updates = np.zeros((len(self.weights), 2 * self.history, self.weights.shape[1]))
        self.used = 0

    def step(self) -> None:
        before = self.gradient
        taken = self._search()
        moved, change = taken[:, None] * self.direction, self.gradient - before
        guess = self._times_inverse(self.gradient, 0)
        bent = guess + self.direction  # the inverse Hessian times the change of the gradient
        curvature = np.vecdot(moved, change)
        # Without positive curvature along the step, the update is left out.
        inverse = np.divide(1, curvature, out=np.zeros_like(curvature), where=curvature > 1e-30)[:, None]
        partner = inverse * ((1 + inverse * np.vecdot(change, bent)[:, None]) / 2 * moved - bent)
        self.updates[:, self.used], self.updates[:, self.used + 1] = moved, partner
        self.used += 2
        guess += self._times_inverse(self.gradient, self.used - 2) - self.gradient
        self._turn(-guess, (taken == 0) | (self.used == 2 * self.history))
        self.updates[self.steepest, : self.used] = 0
        self.used %= 2 * self.history
        self.reach = np.ones_like(taken)

    def _times_inverse(self, vectors: Reals, since: int) -> Reals:
        """Multiply by the identity plus the updates from position `since` on."""
        updates = self.updates[:, since : self.used]
        swapped = (updates @ vectors[:, :, None])[:, np.arange(updates.shape[1]) ^ 1]
        return vectors + (swapped.mT @ updates)[:, 0]


class LevenbergMarquardt(Rule):
    """Damped Gauss-Newton steps. The damping grows tenfold until a step lowers the loss, then shrinks."""

    @classmethod
    def cells(cls, shape: Shape, rows: int, even: bool) -> int:
        return super().cells(shape, rows, even) + curvature_cells(shape, rows, even)

    def _begin(self) -> None:
        self.damping = np.full(len(self.weights), 1e-3)

    def step(self) -> None:
        open_ = np.flatnonzero(self.damping <= 1e10)
        if not len(open_):
            return
        weights = self.weights.copy()
        curvature = self._curvature(self.objective.take(open_), weights[open_])
        while len(open_):
            objective = self.objective.take(open_)
            checkpoint = weights[open_] + self._gauss_newton(curvature, objective, open_)
            gained = objective.loss(checkpoint) < self.loss[open_]
            weights[open_[gained]] = checkpoint[gained]
            # The floor keeps the damping above the rounding error of J'J.
            self.damping[open_] = np.maximum(self.damping[open_] * np.where(gained, 0.1, 10), 1e-7)
            again = np.flatnonzero(~gained & (self.damping[open_] <= 1e10))
            open_, curvature = open_[again], curvature.take(again)
        self._move(weights)

    _curvature = staticmethod(Curvature.at)

    def _gauss_newton(self, curvature: Curvature, objective: Objective, networks: Ints) -> Reals:
        # The damping applies to the sum of the squared errors, not to their mean.
        damping = self.damping[networks] + objective.data.decay * objective.totals
        return curvature.solve(self.gradient[networks] * (-objective.totals[:, None] / 2), damping)


RULES: dict[RuleName, type[Rule]] = {
    "gd": GradientDescent,
    "gdm": Momentum,
    "adaptive": AdaptiveRate,
    "rprop": Resilient,
    "cg": FletcherReeves,
    "bfgs": QuasiNewton,
    "lm": LevenbergMarquardt,
}
