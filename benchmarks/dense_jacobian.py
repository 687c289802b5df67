"""Levenberg-Marquardt as textbooks give it: the reference for the results and the speed of ours."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from weka_impute.neural.network import Objective, Reals, Shape, with_ones
from weka_impute.neural.rules import LevenbergMarquardt
from weka_impute.table import Ints


def jacobian(shape: Shape, weights: Reals, inputs: Reals) -> Reals:
    """The derivative of each output of each row by each weight of one network."""
    hidden = shape.forward(weights[None], inputs)[0][0]
    outgoing = shape.split(weights[None])[1][0, :-1]
    rows, cut = len(inputs), (shape.inputs + 1) * shape.hidden
    matrix = np.zeros((rows, shape.outputs, shape.size))
    effects = (1 - hidden**2)[:, None] * outgoing.T
    matrix[:, :, :cut] = (with_ones(inputs)[:, None, :, None] * effects[:, :, None]).reshape(rows, -1, cut)
    for output in range(shape.outputs):
        matrix[:, output, cut + output :: shape.outputs] = with_ones(hidden)
    return matrix.reshape(-1, shape.size)


@dataclass(frozen=True)
class DenseCurvature:
    normals: list[Reals]

    @classmethod
    def at(cls, objective: Objective, weights: Reals) -> "DenseCurvature":
        importances = np.broadcast_to(objective.importance, (len(weights), *objective.data.targets.shape))
        normals = []
        for network, importance in zip(weights, importances, strict=True):
            matrix = jacobian(objective.shape, network, objective.data.inputs)
            matrix *= np.sqrt(importance).reshape(-1, 1)
            normals.append(matrix.T @ matrix)
        return cls(normals)

    def take(self, networks: Ints) -> "DenseCurvature":
        return DenseCurvature([self.normals[network] for network in networks])

    def solve(self, right_side: Reals, damping: Reals) -> Reals:
        steps = []
        for normal, side, added in zip(self.normals, right_side, damping, strict=True):
            damped = normal.copy()
            damped[np.diag_indices(len(side))] += added
            steps.append(cho_solve(cho_factor(damped.T, overwrite_a=True, check_finite=False), side))
        return np.array(steps)


class DenseLevenbergMarquardt(LevenbergMarquardt):
    _curvature = staticmethod(DenseCurvature.at)
