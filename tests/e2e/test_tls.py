"""TLS on the tcp and http sources."""

from contextlib import suppress

import pytest
from listening import post_head
from running_daemon import numbered, numbers_of

pytestmark = pytest.mark.parametrize("kind", ["tls", "https"])


def test_only_clients_that_the_authority_signed_are_heard(listen, certificates, kind):
    source = listen(kind, {"tls": {"client_ca": str(certificates / "ca.pem")}})
    for n, identity in enumerate([None, "stranger", "client"]):
        with suppress(OSError):
            source.send(source.connect(identity=identity), numbered([n]))
    source.daemon.wait_for_metric("weir_tls_handshake_failures_total", 2)
    assert numbers_of(source.daemon.stop()) == [2]
    assert "certificate verify failed" in source.daemon.log()


def test_plain_text_is_refused(listen, kind):
    source = listen(kind)
    source.daemon.send(numbered([1]), "in")
    source.daemon.wait_for_log("TLS handshake failed")
    assert source.daemon.stop() == []


def test_a_sender_that_closes_without_reading_loses_nothing(listen, kind):
    source = listen(kind)
    data = numbered(range(2000), pad="x" * 1000)
    with source.connect() as connection:
        connection.sendall((post_head(len(data)) if kind == "https" else b"") + data)
    source.daemon.wait_for_metric("weir_objects_total", 2000)
    assert numbers_of(source.daemon.stop()) == list(range(2000))
