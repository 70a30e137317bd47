"""Brokers with Kafka's authorizer on, and a listener for each row of LISTENERS."""

from __future__ import annotations

import hashlib
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from lab.certificates import Certificates
from lab.cluster import Cluster, accepted
from lab.nodes import free_ports, write_properties
from lab.realm import REALM, Realm
from lab.shape import SECURE, Shape
from lab.wait import until

ADMIN, GUEST = "oncall", "guest"  # the one may do anything, and the other nothing
HIDDEN_HOST = "kafka.localhost"
PLAIN_MODULE = "org.apache.kafka.common.security.plain.PlainLoginModule"
SCRAM_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"
PLAIN = {"PLAIN": f'{PLAIN_MODULE} required user_{ADMIN}="{{password}}" user_{GUEST}="{{password}}";'}
SCRAM = {"SCRAM-SHA-256": f"{SCRAM_MODULE} required;", "SCRAM-SHA-512": f"{SCRAM_MODULE} required;"}
OAUTH_MODULE = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
OAUTH = {"OAUTHBEARER": f'{OAUTH_MODULE} required unsecuredLoginStringClaim_sub="broker";'}
KERBEROS_MODULE = "com.sun.security.auth.module.Krb5LoginModule"
SERVICE = "kafka/127.0.0.1"
KERBEROS = {
    "GSSAPI": f"{KERBEROS_MODULE} required isInitiator=false useKeyTab=true storeKey=true "
    f'keyTab="{{folder}}/realm/kafka.keytab" principal="{SERVICE}@{REALM}";'
}
BRIEF_LOGIN_MS = 1000


@dataclass(frozen=True)
class Listener:
    """In `mechanisms` and `settings`, {password} and {folder} are filled in."""

    protocol: str
    mechanisms: dict[str, str] = field(default_factory=dict)  # each with its JAAS line
    certificate: str = "broker"
    settings: dict[str, str] = field(default_factory=dict)


LISTENERS = {
    "tls": Listener("SSL"),
    "mutual": Listener("SSL", settings={"ssl.client.auth": "required"}),
    "expired": Listener("SSL", certificate="expired"),
    # Certified as HIDDEN_HOST, which it advertises with the port of "tls": only an address map leads to it.
    "hidden": Listener("SSL", certificate="hidden"),
    "plain": Listener("SASL_PLAINTEXT", PLAIN),
    "scram": Listener("SASL_SSL", SCRAM),
    "brief": Listener("SASL_SSL", PLAIN, settings={"plain.connections.max.reauth.ms": str(BRIEF_LOGIN_MS)}),
    # With any limit set, a login ends when its token does.
    "oauth": Listener("SASL_SSL", OAUTH, settings={"oauthbearer.connections.max.reauth.ms": "3600000"}),
    "kerberos": Listener(
        "SASL_PLAINTEXT",
        KERBEROS,
        settings={"sasl.kerberos.service.name": "kafka", "gssapi.connections.max.reauth.ms": "3000"},
    ),
}


class SecureCluster(Cluster):
    """The lab itself goes on using the plaintext listener, where anyone may do anything."""

    def __init__(self, shape: Shape = SECURE):
        super().__init__(shape)
        taken = {*self.port.values(), *self.controller_port.values()}
        spare = (
            port
            for port in free_ports(len(taken) + len(LISTENERS) * len(self.brokers) + 1)
            if port not in taken
        )
        self.listener_port = {(name, broker): next(spare) for name in LISTENERS for broker in self.brokers}
        self.password = secrets.token_hex(8)  # of every user and every store
        self.certificates = Certificates(self.dir / "certificates", self.password)
        self.realm = Realm(self.sandbox, next(spare))
        self.system_properties["java.security.krb5.conf"] = self.realm.configuration

    def boot(self) -> None:
        self.issue_certificates()
        self.realm.start()
        for principal in (SERVICE, ADMIN, GUEST):
            self.realm.add(principal)
        super().boot()
        for user in (ADMIN, GUEST):
            self.add_scram_user(user)

    def issue_certificates(self) -> None:
        issue = self.certificates.issue
        issue("root", authority=True)
        issue("issuer", by="root", authority=True)
        issue("stranger", authority=True)
        issue("broker", by="issuer", hosts="IP:127.0.0.1")
        issue("expired", by="issuer", hosts="IP:127.0.0.1", days=-1)
        issue("hidden", by="issuer", hosts=f"DNS:{HIDDEN_HOST}")
        issue(ADMIN, by="issuer")
        self.certificates.key_stores(ADMIN)
        self.certificates.trust_stores("root")

    def add_scram_user(self, user: str) -> None:
        for mechanism, digest in enumerate(("sha256", "sha512"), start=1):
            salt = os.urandom(16)
            salted = hashlib.pbkdf2_hmac(digest, self.password.encode(), salt, 4096)
            entry = {
                "Name": user,
                "Mechanism": mechanism,
                "Iterations": 4096,
                "Salt": salt,
                "SaltedPassword": salted,
            }
            accepted(user, self.admin("AlterUserScramCredentials", 0, Upsertions=[entry])["Results"][0])

        def known() -> bool:
            reply = self.call(self.live[0], "DescribeUserScramCredentials", 0, Users=[{"Name": user}])
            return len(reply["Results"][0]["CredentialInfos"]) == len(SCRAM)

        until(f"the credentials of {user}", known)

    def listener(self, name: str, broker: int = 1) -> str:
        return f"127.0.0.1:{self.listener_port[name, broker]}"

    def advertised(self, name: str, broker: int = 1) -> str:
        hidden = f"{HIDDEN_HOST}:{self.listener_port['tls', broker]}"
        return hidden if name == "hidden" else self.listener(name, broker)

    def settings(self, node: int) -> dict[str, object]:
        settings = super().settings(node) | {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{ADMIN};User:CN={ADMIN}",
            "num.network.threads": 1,
        }
        for name, listener in LISTENERS.items():
            for key, more in (
                ("listeners", f"://{self.listener(name, node)}"),
                ("advertised.listeners", f"://{self.advertised(name, node)}"),
                ("listener.security.protocol.map", f":{listener.protocol}"),
            ):
                settings[key] = f"{settings[key]},{name.upper()}{more}"
            settings |= {
                f"listener.name.{name}.{key}": value for key, value in self.own_settings(listener).items()
            }
        return settings

    def own_settings(self, listener: Listener) -> dict[str, str]:
        own = {f"{name.lower()}.sasl.jaas.config": line for name, line in listener.mechanisms.items()}
        if listener.mechanisms:
            own["sasl.enabled.mechanisms"] = ",".join(listener.mechanisms)
        if listener.protocol.endswith("SSL"):
            own |= self.store("key", f"{listener.certificate}.pem") | self.store("trust", "root.crt")
        filling = {"password": self.password, "folder": self.dir}
        return own | {key: value.format_map(filling) for key, value in (own | listener.settings).items()}

    def store(self, role: str, file: str) -> dict[str, str]:
        """Java's settings for a "key" or a "trust" store among the certificates."""
        kind = {".jks": "JKS", ".p12": "PKCS12"}.get(Path(file).suffix, "PEM")
        found = {
            f"ssl.{role}store.type": kind,
            f"ssl.{role}store.location": str(self.certificates.folder / file),
        }
        return found if kind == "PEM" else found | {f"ssl.{role}store.password": self.password}

    def login(self, mechanism: str, user: str = ADMIN, password: str | None = None) -> dict[str, str]:
        """Java's settings for PLAIN or SCRAM."""
        module = PLAIN_MODULE if mechanism == "PLAIN" else SCRAM_MODULE
        line = f'{module} required username="{user}" password="{password or self.password}";'
        return {"sasl.mechanism": mechanism, "sasl.jaas.config": line}

    def client_file(self, protocol: str, settings: dict[str, str]) -> Path:
        path = self.dir / f"client-{secrets.token_hex(4)}.properties"
        write_properties(path, {"security.protocol": protocol, **settings})
        return path
