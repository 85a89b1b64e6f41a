"""Fixtures for the tests that need a real broker. `./dev test kafka` runs them."""

from contextlib import closing

import pytest
from cluster import Cluster
from e2e.conftest import certificates, launch, weir  # noqa: F401
from harness.broker import Broker


@pytest.fixture(scope="session")
def broker(tmp_path_factory, certificates):  # noqa: F811
    broker = Broker(tmp_path_factory.mktemp("broker"), certificates)
    with closing(broker):
        broker.open()
        yield broker


@pytest.fixture
def kafka(broker, weir):  # noqa: F811
    cluster = Cluster(broker, weir)
    yield cluster
    cluster.close()
