import numpy as np
import pytest
from fermiac.statistics.draws import ChainFiles


def csv_lines(table):
    header = ",".join(f"x.{at + 1}" for at in range(table.shape[1]))
    rows = (",".join(map(repr, row)) for row in table.tolist())
    return [f"{line}\n".encode() for line in ("# settings", header, "# adapted", *rows, "# timing")]


@pytest.mark.parametrize("seed", range(12))
def test_any_columns_read_back_exactly(seed):
    random = np.random.default_rng(seed)
    width, every = random.choice([1, 3, 40, 700]), random.integers(1, 4)
    shape = (2, random.integers(1, 200), width)
    chains = random.normal(size=shape) * 10.0 ** random.integers(-300, 300, shape)
    chains[random.random(shape) < 0.05] = random.choice([np.nan, np.inf, -np.inf, 0])
    columns = random.integers(0, width, random.integers(1, 2 * width)).tolist()
    draws = ChainFiles([csv_lines(chain) for chain in chains]).read(columns, every)
    np.testing.assert_array_equal(draws.take(columns), chains[:, ::every, columns].transpose(2, 0, 1))


def test_a_short_row_takes_no_cell_from_the_next():
    with pytest.raises(ValueError, match="shorter"):
        ChainFiles([[b"a,b\n", b"1\n", b"2,3\n"]]).read([1])
