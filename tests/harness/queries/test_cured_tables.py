import pyarrow.parquet as pq
import pytest

from datagen.tpc.planting import plant, write_cured
from datagen.tpc.workload import CURED


@pytest.mark.parametrize(("name", "kept"), [("h10", 0), ("h13", 1)])
def test_the_cured_tables_lack_only_the_planted_row_or_its_copies(clean_tpch, tmp_path, name, kept):
    workload, cured = plant(name, clean_tpch, tmp_path, 0.01, seed=1), tmp_path / CURED
    write_cured(workload, clean_tpch, tmp_path)
    planted = pq.read_table(tmp_path / workload.file).to_pylist()
    rest = [row for n, row in enumerate(planted, 1) if n not in workload.rows[kept:]]
    assert pq.read_table(cured / workload.file).to_pylist() == rest
    files = [file.relative_to(tmp_path) for file in tmp_path.glob("*/*.parquet")]
    assert [str(f) for f in files if not (tmp_path / f).samefile(cured / f)] == [workload.file]
