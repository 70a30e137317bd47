"""TLS and SASL on a real broker, from the files that Kafka's own tools take."""

import re

import pytest

from lab.cluster import TOPIC
from lab.secure import ADMIN, BRIEF_LOGIN_MS, GUEST, HIDDEN_HOST
from lab.shape import SECURE
from support.looking import (
    aim,
    assert_both_clients_log_in,
    assert_wire_client_saw,
    look,
    stock,
    try_librdkafka,
)
from support.product import BAD_INPUT, FAILED
from support.recording import frames

pytestmark = pytest.mark.shapes(SECURE)


@pytest.fixture
def stocked(cluster):
    return stock(cluster)


def test_tls_with_each_kind_of_store(kmedic, stocked):
    for trust, key in (("root.crt", "pem"), ("root.p12", "p12"), ("root.jks", "jks")):
        aim(kmedic, stocked, "tls", "SSL", stocked.store("trust", trust))
        assert_both_clients_log_in(kmedic)
        aim(
            kmedic,
            stocked,
            "mutual",
            "SSL",
            stocked.store("trust", trust) | stocked.store("key", f"{ADMIN}.{key}"),
        )
        assert_both_clients_log_in(kmedic)


def test_an_authority_below_the_root_can_be_trusted_alone(kmedic, stocked):
    aim(kmedic, stocked, "tls", "SSL", stocked.store("trust", "issuer.crt"))
    assert_both_clients_log_in(kmedic)


def test_through_a_map_the_advertised_name_is_the_one_verified(kmedic, stocked):
    advertised, trust = stocked.advertised("hidden"), stocked.store("trust", "root.crt")
    file = stocked.client_file("SSL", trust)
    kmedic.aim(
        advertised, "--command-config", file, "--address-map", f"{advertised}={stocked.listener('hidden')}"
    )
    assert_both_clients_log_in(kmedic)

    kmedic.aim(
        advertised, "--command-config", file, "--address-map", f"{advertised}={stocked.listener('tls')}"
    )
    assert f"is not for {HIDDEN_HOST}, but for 127.0.0.1" in kmedic.run("status", status=FAILED).stderr

    file = stocked.client_file("SSL", trust | {"ssl.endpoint.identification.algorithm": ""})
    kmedic.source[3] = file
    assert_both_clients_log_in(kmedic)


def test_plain_gives_the_users_own_rights(kmedic, stocked):
    aim(kmedic, stocked, "plain", "SASL_PLAINTEXT", stocked.login("PLAIN"))
    assert_both_clients_log_in(kmedic)
    aim(kmedic, stocked, "plain", "SASL_PLAINTEXT", stocked.login("PLAIN", GUEST))
    assert not look(kmedic).get("topics")


def test_scram_works_or_names_the_librdkafka_that_is_too_old(kmedic, stocked):
    version = re.search(r"librdkafka (\d+)\.(\d+)\.(\d+)", kmedic.run("--version").stdout)
    too_old = tuple(map(int, version.groups())) < (2, 6, 1) and not stocked.shape.version.startswith("3.")
    for mechanism in ("SCRAM-SHA-256", "SCRAM-SHA-512"):
        aim(
            kmedic,
            stocked,
            "scram",
            "SASL_SSL",
            stocked.login(mechanism) | stocked.store("trust", "root.jks"),
        )
        assert_wire_client_saw(look(kmedic))
        check = try_librdkafka(kmedic)
        assert check["result"] == ("warning" if too_old else "ok")
        assert (f"{version[0]} cannot log in to Kafka 4 with SCRAM" in check["text"]) == too_old


def test_a_login_that_expires_is_renewed(kmedic, stocked):
    aim(kmedic, stocked, "brief", "SASL_SSL", stocked.login("PLAIN") | stocked.store("trust", "root.crt"))
    path = kmedic.home / "long.jsonl"
    kmedic.run("record", "-o", path, "--for", 5 * BRIEF_LOGIN_MS / 1000)
    for frame in frames(path):
        assert [broker["state"] for broker in frame["brokers"]] == ["up"]
    assert_wire_client_saw(frames(path)[-1])


def test_a_change_is_made_over_mutual_tls(kmedic, stocked):
    aim(
        kmedic,
        stocked,
        "mutual",
        "SSL",
        stocked.store("trust", "root.p12") | stocked.store("key", f"{ADMIN}.jks"),
    )
    stocked.set_config(TOPIC, "orders", "leader.replication.throttled.replicas", "0:1")
    kmedic.apply(kmedic.plan("clear-throttles"))
    assert not stocked.throttles()


def test_each_obstacle_is_named(kmedic, cluster):
    trust, plain, scram = (
        cluster.store("trust", "root.crt"),
        cluster.login("PLAIN"),
        cluster.login("SCRAM-SHA-256"),
    )
    wrong = {name: cluster.login(name, password="not-it") for name in ("PLAIN", "SCRAM-SHA-512")}
    old_tls = {"ssl.enabled.protocols": "TLSv1.2", "ssl.protocol": "TLSv1.2"}
    cases = [
        ("tls", "PLAINTEXT", {}, "the listener expects TLS"),
        ("plain", "SSL", trust, "the listener is plaintext"),
        ("expired", "SSL", trust, "the node's certificate (CN=expired) expired at 2"),
        ("expired", "SSL", cluster.store("trust", "issuer.crt"), "(CN=expired) expired at 2"),
        ("hidden", "SSL", trust, f"is not for 127.0.0.1, but for {HIDDEN_HOST}"),
        (
            "tls",
            "SSL",
            cluster.store("trust", "stranger.crt"),
            "from CN=root, which is not in the trust store",
        ),
        ("tls", "SSL", {}, "from CN=root, which is not in the trust store"),
        (
            "tls",
            "SSL",
            trust | {"ssl.cipher.suites": "TLS_RSA_WITH_AES_128_CBC_SHA"},
            "no TLS version or cipher",
        ),
        ("mutual", "SSL", trust, "wants a client certificate"),
        ("mutual", "SSL", trust | old_tls, "wants a client certificate"),
        (
            "mutual",
            "SSL",
            trust | cluster.store("key", "stranger.pem"),
            "refused the client certificate (CN=stranger",
        ),
        (
            "mutual",
            "SSL",
            trust | cluster.store("key", "expired.pem"),
            "client certificate (CN=expired) expired at",
        ),
        ("plain", "PLAINTEXT", {}, "wants a SASL login (PLAIN)"),
        ("scram", "SSL", trust, "wants a SASL login (SCRAM-SHA-"),
        ("tls", "SASL_SSL", trust | plain, "takes no SASL login"),
        ("plain", "SASL_PLAINTEXT", scram, "has not enabled SCRAM-SHA-256; it offers PLAIN"),
        ("plain", "SASL_PLAINTEXT", wrong["PLAIN"], f"the PLAIN login as {ADMIN} was refused"),
        (
            "scram",
            "SASL_SSL",
            trust | wrong["SCRAM-SHA-512"],
            f"the SCRAM-SHA-512 login as {ADMIN} was refused",
        ),
    ]
    for listener, protocol, settings, words in cases:
        aim(kmedic, cluster, listener, protocol, settings)
        said = kmedic.run("status", status=FAILED).stderr
        assert words in " ".join(said.split())
        assert cluster.password not in said
        assert "not-it" not in said


def test_a_store_that_does_not_open_is_bad_input(kmedic, cluster):
    aim(
        kmedic,
        cluster,
        "tls",
        "SSL",
        cluster.store("trust", "root.jks") | {"ssl.truststore.password": "not-it"},
    )
    said = " ".join(kmedic.run("status", status=BAD_INPUT).stderr.split())
    assert "root.jks does not open with the password given" in said
