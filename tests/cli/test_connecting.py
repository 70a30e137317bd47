"""Settings come from Java's files, kcat's files, profiles and -X, and their secrets stay unseen."""

from pathlib import Path

import pytest

from lab.wait import until
from support.product import BAD_INPUT, FAILED, REFUSED, ROOT

SECRET = "hunter2"
MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"
SCRAM = "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\n"
OAUTH = "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"
LOGIN = f'sasl.jaas.config={MODULE} required \\\n  username="oncall" \\\n  password="{SECRET}";\n'
ENV = "config.providers=env\nconfig.providers.env.class=a.EnvVarConfigProvider\n"


def examine(kmedic, *args, **options):
    document = kmedic.json("doctor", "--offline", *args, **options)
    text = kmedic.run("doctor", "--offline", *args, **options)
    assert SECRET not in str(document) + text.stdout + text.stderr
    return document


def java_file(kmedic, text, encoding="utf-8"):
    (kmedic.home / "client.properties").write_text(text, encoding)
    return "--command-config", "client.properties"


@pytest.fixture
def profiles(kmedic):
    folder = kmedic.home / "config" / "kmedic"
    folder.mkdir(parents=True)
    (folder / "config.yaml").write_text((ROOT / "tests/samples/config-1.yaml").read_text())
    (folder / "prod.properties").write_text("bootstrap.servers=old:1\n" + SCRAM + LOGIN)
    (folder / "ca.pem").touch()
    (kmedic.home / "password").write_text(SECRET)
    kmedic.env["HOME"] = str(kmedic.home)
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_java_file_is_read_as_windows_saves_it(kmedic, encoding):
    text = SCRAM + LOGIN + "bootstrap.servers=SASL_SSL://a:1\nrequest.timeout.ms=1\n"
    found = examine(kmedic, *java_file(kmedic, text.replace("\n", "\r\n"), encoding))
    wanted = {"protocol": "SASL_SSL", "mechanism": "SCRAM-SHA-512", "username": "oncall", "brokers": "a:1"}
    assert wanted.items() <= found["settings"].items()
    assert (found["failed"], found["warnings"]) == (None, [])


MISTAKES = [
    (
        "security.protocol=TLS",
        "client.properties:1: security.protocol: 'TLS' is not PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL",
    ),
    ("security.protocol=", "is not PLAINTEXT"),
    (f"security.protocol=SASL_SSL \\\nsasl.password={SECRET}", "runs into another setting"),
    (f"security.protocol=SASL_SSL {SECRET}", "'SASL_SSL...'"),
    (f"security.protocol=SSL\nssl.keystore.location=k \\\nssl.key.password={SECRET}", "runs into"),
    ('security.protocol="SSL"', "takes no quotes"),
    ("security.protocol=SSL # for now", "a line of its own"),
    (SCRAM + LOGIN.replace(" required", "\u00a0required"), "outside ASCII"),
    ("security.protocl=SSL", "unknown security setting"),
    ("SECURITY_PROTOCOL=SSL", "unknown security setting"),
    ("\u00a0security.protocol=SSL", "unknown security setting"),
    ("securty.protocol=SSL", "the key that counts is security.protocol"),
    ("export KAFKA_SECURITY_PROTOCOL='SASL_SSL'", "the key that counts"),
    ("consumer.security.protocol=SSL", "the key that counts"),
    ("bootstrap.servers=SSL://a:1", "would be PLAINTEXT"),
    (f"bootstrap.servers=a:1,\\\npassword={SECRET}", "runs into another setting"),
    (f'KafkaClient {{\n {MODULE} required\n password="{SECRET}";\n}};', "JAAS"),
    (f"security.protocol=SSL\nssl.keystore.pasword={SECRET}", ":2: ssl.keystore.pasword: unknown"),
    ("security.protocol=SSL\nssl.truststore.location=C:\\users\\x", "\\u needs four"),
    (f"security.protocol=SSL\nssl.keystore.key=-----BEGIN PRIVATE KEY-----\n{SECRET}", "backslash"),
    ("security.protocol=SSL\nssl.truststore.location=x\nssl.truststore.type=BCFKS", "JCEKS or PKCS12"),
    ("security.protocol=SSL\nssl.engine.factory.class=com.example.Engine", "Java code"),
    ("security.protocol=SSL\nssl.enabled.protocols=TLSv1.2,TLS9", "'TLS9'"),
    ("security.protocol=SASL_SSL\nsasl.mechanism=DIGEST-MD5", "'DIGEST-MD5' is not PLAIN"),
    ("security.protocol=SASL_SSL\n" + LOGIN, "default is GSSAPI"),
    (SCRAM, "needs a username"),
    (SCRAM + f"sasl.username=a\nsasl.password={SECRET}", "with -F"),
    (SCRAM + LOGIN.replace(";", ""), "does not end in ';'"),
    (SCRAM + LOGIN.replace("\\\n", "\\ \n"), "backslash must be the last"),
    (SCRAM + LOGIN.replace('"oncall"', '"oncall'), "option 1"),
    (SCRAM + LOGIN.replace(f'"{SECRET}"', f"\u201c{SECRET}\u201d"), "straight quotes"),
    (SCRAM + LOGIN.replace('"oncall"', '"oncall').replace(f'"{SECRET}"', f'{SECRET}"'), "option 1"),
    (SCRAM + f"sasl.jaas.config={MODULE} required username='a\" password=\"{SECRET}';", "misplaced"),
    (OAUTH + f'sasl.jaas.config=OAuthBearerLoginModule required scope="a clientSecret={SECRET}";', "quote"),
    (f"security.protocol=SSL\nssl.keystore.location=k \\\nssl.key.password: {SECRET}", "runs into"),
    (f"security.protocol=SSL\nssl.key.password{SECRET}", "ssl.key.password...: unknown"),
    (f"bootstrap.servers=oncall:a,{SECRET}@kafka:9092", "takes no user or password"),
    (f"bootstrap.servers=a:1 {SECRET}", "address 2 has no port"),
    ("security.protocol=SSL\nssl.endpoint.identification.algorithm=none", "'none' is not https"),
    (OAUTH + "sasl.oauthbearer.token.endpoint.url=file:///etc/hostname", "allowed.urls"),
    (SCRAM + LOGIN.replace("Scram", "Ldap"), "does not know"),
    (SCRAM + ENV + LOGIN.replace(SECRET, "${env:NOT_SET}"), "NOT_SET is not set"),
    (SCRAM + LOGIN.replace(SECRET, "${command:touch ran}"), "only a profile or -X"),
    (SCRAM + ENV.replace("EnvVar", "Vault") + LOGIN.replace(SECRET, "${env:a:b}"), "config provider"),
    (OAUTH + LOGIN, "does not go with"),
    (OAUTH, "needs tokens"),
    (OAUTH + "kmedic.token.command=touch ran", "only a profile or -X"),
    (OAUTH + "sasl.login.callback.handler.class=com.example.Handler", "kmedic.token.command"),
    (OAUTH + "sasl.oauthbearer.token.endpoint.url=https://login.example", "client id"),
    ("\xfe\xed\xfe\xed\0\0\0\2 a key store", "not a text file"),
]


@pytest.mark.parametrize(("text", "cause"), MISTAKES)
def test_a_mistake_in_security_stops_everything(kmedic, closed_port, text, cause):
    source = java_file(kmedic, text)
    if "bootstrap.servers" not in text:
        source += ("-b", closed_port)
    (message,) = kmedic.run("status", *source, status=BAD_INPUT).stderr.splitlines()
    assert cause in message
    assert SECRET not in message
    found = examine(kmedic, *source, status=FAILED)
    assert (found["failed"], found["error"]) == ("settings", message.removeprefix("kmedic: "))
    assert not (kmedic.home / "ran").exists()


def test_plaintext_by_omission_is_not_quiet(kmedic, closed_port):
    done = kmedic.run("status", "-b", closed_port, *java_file(kmedic, LOGIN), status=FAILED)
    assert "client.properties:1: sasl.jaas.config has no effect" in done.stderr
    assert "PLAINTEXT" in done.stderr


def test_a_reference_that_is_not_followed_is_not_quiet(kmedic, closed_port):
    source = java_file(kmedic, SCRAM + LOGIN.replace("oncall", "${env:WORD}"))
    assert examine(kmedic, *source, env={"WORD": SECRET})["settings"]["username"] == "${env:WORD}"
    said = kmedic.run("status", "-b", closed_port, *source, status=FAILED).stderr
    assert "list env in config.providers" in said
    advised = next(word for word in said.split() if word.startswith("config.providers.env.class="))
    source += ("-X", "config.providers=env", "-X", advised)
    assert examine(kmedic, *source, env={"WORD": "me"})["settings"]["username"] == "me"


def test_doctor_tells_that_java_garbles_utf_8(kmedic):
    found = examine(kmedic, *java_file(kmedic, SCRAM + LOGIN.replace("oncall", "zoë")))
    assert found["settings"]["username"] == "zoë".encode().decode("latin-1")
    assert "ISO 8859-1" in found["warnings"][0]
    found = examine(kmedic, *java_file(kmedic, SCRAM + LOGIN.replace("oncall", "zoë"), "latin-1"))
    assert (found["settings"]["username"], found["warnings"]) == ("zoë", [])


def test_doctor_shows_the_settings_even_if_a_file_is_missing(kmedic):
    found = examine(
        kmedic, *java_file(kmedic, SCRAM + LOGIN + "ssl.truststore.location=a.jks"), status=FAILED
    )
    assert found["settings"]["username"] == "oncall"
    assert f"{kmedic.home}/a.jks" in found["error"]
    assert examine(kmedic, "-F", "missing", status=FAILED)["settings"]["protocol"] is None


def test_a_password_in_the_token_endpoint_is_not_shown(kmedic):
    keys = [
        f"token.endpoint.url=https://a:{SECRET}@login.example/t?k={SECRET}",
        "client.id=a",
        "client.secret=b",
    ]
    options = [f"-Xsasl.oauthbearer.{key}" for key in keys]
    found = examine(kmedic, *java_file(kmedic, OAUTH), *options)
    assert found["settings"]["token_endpoint"] == "https://login.example/t"


def test_the_controllers_may_have_security_of_their_own(kmedic):
    (kmedic.home / "quorum").write_text("security.protocol=SSL\nbootstrap.controllers=c:1")
    found = examine(kmedic, *java_file(kmedic, SCRAM + LOGIN), "--controller-config", "quorum")
    assert (found["settings"]["protocol"], found["settings"]["controllers"]) == ("SASL_SSL", "c:1")
    assert (found["controller_settings"]["protocol"], found["controller_settings"]["username"]) == (
        "SSL",
        None,
    )


def test_the_sample_profiles_are_read(kmedic, profiles):
    prod = examine(kmedic, "--profile", "prod")["settings"]
    assert (prod["brokers"], prod["username"]) == ("kafka-1.example:9093,kafka-2.example:9093", "oncall")
    tunnel = examine(kmedic, "--profile", "tunnel")["settings"]
    assert tunnel["address_map"] == "kafka-1.example:9092=localhost:19092,kafka-2.example=127.0.0.2"
    assert (tunnel["trust_store"], tunnel["controllers"]) == (f"{profiles}/ca.pem (PEM)", "localhost:19093")


def test_the_command_line_overrides_a_profile_but_not_its_guard(kmedic, profiles, closed_port):
    found = examine(kmedic, "--profile", "prod", "-b", "a:1", "-X", "sasl.username=other")["settings"]
    assert (found["brokers"], found["username"]) == ("a:1", "other")
    assert "read-only" in kmedic.run("resume", "--profile", "prod", "-b", closed_port, status=REFUSED).stderr


def test_the_profile_in_the_environment_yields_to_another_cluster(kmedic, profiles):
    env = {"KMEDIC_PROFILE": "prod"}
    assert examine(kmedic, env=env)["settings"]["username"] == "oncall"
    assert examine(kmedic, "-b", "a:1", env=env)["settings"]["username"] is None


def test_a_recording_asks_for_no_password(kmedic, profiles):
    (kmedic.home / "password").unlink()
    assert "exited with status 1" in examine(kmedic, "--profile", "prod", status=FAILED)["error"]
    kmedic.run("status", "--profile", "prod", "--from", ROOT / "tests/samples/healthy.jsonl")
    kmedic.run("tour", env={"KMEDIC_PROFILE": "prod"})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format: 1", "format: 2", "config.yaml:1: this kmedic reads only format 1"),
        ("  prod:", "  live:", "the profiles are: live, tunnel"),
        ("read-only: true", "readonly: true", "config.yaml:8: unknown key 'readonly'"),
        ("read-only: true", "read-only: maybe", "true or false"),
        ("timeout: 10", "timeout: soon", "config.yaml:9: timeout: 'soon'"),
        ("sasl.password: $", f"sasl.password: '{SECRET} $", "not YAML"),
    ],
)
def test_a_mistake_in_a_profile_names_its_line(kmedic, profiles, old, new, cause):
    path = profiles / "config.yaml"
    path.write_text(path.read_text().replace(old, new))
    assert cause in examine(kmedic, "--profile", "prod", status=FAILED)["error"]


@pytest.mark.parametrize("line", ["status sasl.password={}", "sasl.password={}", "status -X {}"])
def test_a_misplaced_password_is_not_repeated(kmedic, line):
    assert SECRET not in kmedic.run(*line.format(SECRET).split(), status=BAD_INPUT).stderr


def test_ps_does_not_show_the_values_of_x(kmedic, silent_port):
    forms = ["-X", f"a={SECRET}", f"-Xb={SECRET}", f"--set=c={SECRET}", "--set", f"d={SECRET}"]
    arguments = Path(f"/proc/{kmedic.spawn('status', '-b', silent_port, *forms).pid}/cmdline")
    seen = until("the last value to be hidden", lambda: "d=*" in (text := arguments.read_text()) and text)
    assert seen.count("=*******\0") == 4


ENDPOINT = "sasl.oauthbearer.token.endpoint.url={}://idp.invalid/token\n"
CLIENT = 'sasl.jaas.config=OAuthBearerLoginModule required clientId="a" clientSecret="hunter2" {};\n'


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (OAUTH + ENDPOINT.format("http") + CLIENT.format(""), "the client secret is sent to it unprotected"),
        (
            OAUTH
            + "sasl.login.callback.handler.class=a.JaasClientOauthLoginCallbackHandler\n"
            + ENDPOINT.format("https")
            + CLIENT.format('oauth.ssl.endpoint.identification.algorithm=""'),
            "the host names in the token endpoint's certificates are not verified",
        ),
        (SCRAM + LOGIN + "client.dns.lookup=resolve_canonical_bootstrap_servers_only", "a broker's own name"),
    ],
)
def test_doctor_warns_of_what_is_weaker_than_it_looks(kmedic, text, warning):
    (found,) = examine(kmedic, *java_file(kmedic, text))["warnings"]
    assert warning in found


def test_doctor_warns_of_unverified_controllers(kmedic):
    _, file = java_file(kmedic, "security.protocol=SSL\nssl.endpoint.identification.algorithm=\n")
    assert examine(kmedic, "--controller-config", file)["warnings"] == [
        "the host names in the controllers' certificates are not verified"
    ]
