import numpy as np
import pyarrow as pa

from parrotwatch.storage.segments import Sizes, keys_in, plan_segments, segments_in


def test_any_history_of_changes_leaves_each_item_in_one_of_few_segments(tmp_path):
    rng, items, earlier, written = np.random.default_rng(0), list(range(300)), [], 0
    for step in range(150):
        items = [*items, *range(1000 * (step + 1), 1000 * (step + 1) + rng.integers(4))]
        items = rng.permutation(items).tolist()[step % 50 == 49 :]
        keys, out = pa.chunked_array([list(map(str, items + items[:5]))]), tmp_path / str(step)
        same = np.unique(items + items[:5], return_inverse=True)[1]
        planned = plan_segments(out, earlier, "code", keys, same, Sizes(small=4, most=200))
        earlier = segments_in(out)
        held = [keys_in(each).to_pylist() for each in earlier]
        assert held == [keys.take(each.rows).to_pylist() for each in planned]
        assert sorted(int(key) for each in held for key in each) == sorted(items)
        assert len(held) <= 7 and max(map(len, held)) <= 200
        written += sum(len(each.rows) for each in planned if not each.is_kept)
    assert written < 8 * len(items)
    assert not any(
        each.is_kept for each in plan_segments(tmp_path / "new", earlier, "other code", keys, same, Sizes(4, 200))
    )
