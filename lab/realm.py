"""A Kerberos realm in one folder, with MIT's KDC on loopback. It uses none of the machine's own files."""

from __future__ import annotations

import os
import secrets
import socket
import subprocess
from pathlib import Path

from lab.sandbox import Sandbox
from lab.wait import LabError, until

REALM = "LAB.TEST"
CONFIGURATION = """
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
udp_preference_limit = 1
[kdcdefaults]
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
[realms]
{realm} = {{
    kdc = 127.0.0.1:{port}
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
}}
[logging]
default = FILE:{folder}/kdc.log
"""


class Realm:
    def __init__(self, sandbox: Sandbox, port: int):
        self.sandbox, self.port = sandbox, port
        self.folder = sandbox.dir / "realm"
        self.configuration = self.folder / "krb5.conf"
        self.folder.mkdir()
        self.configuration.write_text(CONFIGURATION.format(realm=REALM, port=port, folder=self.folder))

    def command(self, *words: object) -> list[str]:
        files = [f"{name}={self.configuration}" for name in ("KRB5_CONFIG", "KRB5_KDC_PROFILE")]
        return ["env", f"PATH={os.environ['PATH']}:/usr/sbin", *files, *map(str, words)]

    def run(self, *words: object) -> None:
        done = subprocess.run(self.command(*words), input=b"", capture_output=True, check=False)
        if done.returncode:
            raise LabError(f"{words[0]}: {(done.stdout + done.stderr).decode()[-500:]}")

    def start(self) -> None:
        self.run("kdb5_util", "create", "-s", "-P", secrets.token_hex(8))
        self.sandbox.spawn(self.command("krb5kdc", "-n"))

        def listens() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        until("the KDC to listen", listens)

    def keytab(self, principal: str) -> Path:
        return self.folder / f"{principal.partition('/')[0]}.keytab"

    def add(self, principal: str) -> None:
        """Adds a principal, and writes its keytab."""
        self.run("kadmin.local", "addprinc", "-randkey", "+requires_preauth", principal)
        self.run("kadmin.local", "ktadd", "-k", self.keytab(principal), principal)

    def kinit(self, principal: str, cache: Path, lifetime: str = "1h") -> None:
        self.run("kinit", "-k", "-t", self.keytab(principal), "-c", cache, "-l", lifetime, principal)
