"""The perceptron's error and speed: `python -m benchmarks.mlp [error|marquardt|selection]`."""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks.dense_jacobian import DenseLevenbergMarquardt
from benchmarks.timing import timed
from benchmarks.yardstick import SETS, geometric_mean, hide, load, relative_error
from weka_impute.common.parallel import count_jobs
from weka_impute.imputers import Imputer, methods
from weka_impute.neural.network import Objective
from weka_impute.neural.perturbation import perturb
from weka_impute.neural.rules import RULES, LevenbergMarquardt, Rule
from weka_impute.neural.selection import select
from weka_impute.neural.training import Exercise, initial_weights


def _imputer(options: argparse.Namespace) -> Imputer:
    return methods()[options.method](**({"rule": options.rule} if options.rule else {}))


def error(options: argparse.Namespace) -> None:
    """Relative error and seconds with default settings."""
    errors = []
    for name in options.sets or SETS:
        true = load(name)
        holed = hide(true, options.ratio, options.seed)
        filled, seconds = timed(_imputer(options).fit_transform, holed)
        errors.append(relative_error(true, holed, filled))
        print(f"{name:16}{errors[-1]:7.3f}{seconds:7.1f} s", flush=True)
    print(f"{'geometric mean':16}{geometric_mean(errors):7.3f}")


def marquardt(options: argparse.Namespace) -> None:
    """Milliseconds for an epoch with 15 hidden units on one thread, against the dense Jacobian."""
    for name in options.sets or ("cleveland", "soybean-small"):
        table = load(name)
        complete = table.take(~table.gaps.any(axis=1))
        for targets, true in (("complete", complete), ("with gaps", hide(complete, 0.05, options.seed))):
            data = Exercise.of(true, perturb(true, seed=options.seed + 1)).data
            start = Objective.of(data, 15), initial_weights(data, 15, 1, options.seed)
            with threadpool_limits(1):
                runs = [
                    timed(_five_epochs, rule(*start))
                    for rule in (LevenbergMarquardt, DenseLevenbergMarquardt)
                ]
            (loss, ours), (dense_loss, dense) = runs
            print(
                f"{name}, targets {targets}, {start[1].size} weights: {200 * ours:.1f} ms against "
                f"{200 * dense:.1f} ms, {dense / ours:.1f} times; losses {loss:.8f} and {dense_loss:.8f}"
            )


def _five_epochs(rule: Rule) -> float:
    for _ in range(5):
        rule.step()
    return float(rule.loss[0])


def selection(options: argparse.Namespace) -> None:
    """The paper's whole grid on one perturbed table: by its protocol, and as `--select` on that table."""
    for name in options.sets or ("iris",):
        true = load(name)
        perturbed = perturb(true, seed=options.seed)
        results, seconds = timed(select, Exercise.of(true, perturbed), None, options.seed, count_jobs(None))
        print(f"{name}, the paper's protocol: {len(results)} configurations in {seconds:.1f} s; {results[0]}")
        imputer, seconds = timed(methods()["mlp"](select=True).fit, perturbed)
        print(f"{name}, select=True: {seconds:.1f} s; {imputer.selection_[0]}")


def main() -> None:
    parts = {part.__name__: part for part in (error, marquardt, selection)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="error")
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--method", choices=("mlp", "svm"), default="mlp")
    parser.add_argument("--rule", choices=RULES)
    parser.add_argument("--ratio", type=float, default=0.3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()
