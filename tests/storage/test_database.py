import duckdb
import pytest

from parrotwatch import ParrotwatchError
from parrotwatch.storage import database, history
from parrotwatch.storage.layout import Layout


@pytest.fixture
def layout(tmp_path):
    history.append(layout := Layout(tmp_path / "o'brien [1]"), {"verdicts": [{"id": "a"}]})
    return layout


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM verdicts",
        "DROP TABLE verdicts",
        "CREATE TABLE more AS PIVOT verdicts ON id",
        "COPY (PIVOT verdicts ON id) TO '{root}/out.csv'",
        "SELECT 1; DELETE FROM verdicts",
        "COPY verdicts TO '{root}/out.csv'",
        "ATTACH '{root}/out.csv'",
        "FROM read_text('{root}/*')",
        "SET enable_external_access = true",
        "SELEKT 1",
    ],
)
def test_sql_cannot_change_or_reach_anything(layout, tmp_path, statement):
    with pytest.raises(ParrotwatchError):
        database.query(layout, statement.format(root=tmp_path))
    assert database.query(layout, "SELECT id FROM verdicts").to_pylist() == [{"id": "a"}]
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_connection_blocks_nothing_and_keeps_its_own_view(layout, read_only):
    database.refresh(layout)
    with duckdb.connect(layout.database, read_only=read_only) as reader:
        assert len(database.query(layout, "FROM verdicts")) == 1
        history.append(layout, {"verdicts": [{"id": "b"}]})
        assert len(database.query(layout, "FROM verdicts")) == 2
        assert reader.sql("SELECT count(*) FROM verdicts").fetchall() == [(1,)]


def test_a_pivot_is_a_query(layout):
    assert database.query(layout, "PIVOT (SELECT id FROM verdicts) ON id").to_pylist() == [{"a": 1}]


def test_a_damaged_database_is_rebuilt_from_the_parquet(layout):
    layout.database.write_bytes(b"rubbish" * 1000)
    assert len(database.query(layout, "DESCRIBE verdicts")) == len(history.TABLES["verdicts"])
    assert len(database.query(layout, "FROM verdicts")) == 1
