import numpy as np
from scipy.optimize import linear_sum_assignment

from parrotwatch.sketch.match.assign import hungarian


def test_the_assignment_costs_what_scipys_does_and_is_given_up_only_above_the_limit():
    rng = np.random.default_rng(0)
    for _ in range(300):
        n = rng.integers(1, 12)
        costs = np.minimum(rng.random((n, n + rng.integers(4))), rng.random()).astype(np.float32)
        chosen, least = hungarian(costs, np.inf), float(costs[linear_sum_assignment(costs)].sum())
        assert len(set(chosen)) == n
        assert abs(costs[np.arange(n), chosen].sum() - least) < 1e-5
        assert np.array_equal(hungarian(costs, least + 1e-5), chosen)
        assert len(hungarian(costs, least - 1e-5)) == 0
