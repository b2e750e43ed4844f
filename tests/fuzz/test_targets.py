"""Every fuzz target runs on its seeds, on some mutations of them, and on all that once broke it."""

import pytest

from tests.fuzz import targets
from tests.fuzz.mutation import mutate_json
from tests.fuzz.seeds import FINDS, SEEDS


@pytest.mark.parametrize("name", SEEDS)
def test_the_seeds_and_their_mutations(name):
    for data in SEEDS[name]:
        for seed in range(10):
            getattr(targets, name)(data)
            data = mutate_json(data, seed) or data[:-1]


@pytest.mark.parametrize(
    "path", sorted(FINDS.glob("*/*")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_an_input_that_broke_a_parser(path):
    getattr(targets, path.parent.name)(path.read_bytes())
