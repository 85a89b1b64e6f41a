"""The benchmark's check of records must notice every kind of difference."""

import pytest
from harness.context import Failure
from harness.records import check_records

FIRST = '{"rule":"a","time":"2023-11-14T22:13:20.500Z","data":{"n":1,"mean":2.5}}'
SECOND = '{"rule":"a","time":"2023-11-14T22:13:30.000Z","data":{"n":2}}'


def check(folder, lines):
    (folder / "expected").write_text(f"{FIRST}\n{SECOND}\n")
    (folder / "actual").write_text("".join(f"{line}\n" for line in lines))
    check_records(folder / "actual", folder / "expected")


def test_order_ids_and_spelling_do_not_matter(tmp_path):
    with_id = '{"rule":"a","time":"2023-11-14T22:13:30Z","id":"9f2c41d07be3a655","data":{"n":2}}'
    check(tmp_path, [with_id, '{"rule":"a","time":1700000000500,"data":{"mean":2.50000000001,"n":1.0}}'])


@pytest.mark.parametrize(
    "lines",
    [
        [],
        [FIRST],
        [FIRST, SECOND, SECOND],
        [FIRST, SECOND[:-1]],
        [FIRST, SECOND.replace('"a"', '"b"')],
        [FIRST, SECOND.replace("30.000", "30.001")],
        [FIRST.replace("20.500", "20.050"), SECOND],
        [FIRST.replace("2.5", "2.50001"), SECOND],
        [FIRST, SECOND.replace('"data"', '"cleared":true,"data"')],
    ],
)
def test_a_difference_fails(tmp_path, lines):
    with pytest.raises(Failure):
        check(tmp_path, lines)
