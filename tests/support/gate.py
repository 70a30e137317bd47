"""Stands before a plaintext broker and takes its SASL logins, to see what a client sends. For MSK's logins,
botocore says what the signature should be."""

import base64
import contextlib
import json
import socket
import threading
import time
from calendar import timegm
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest

from lab.proxy import Request, read_frame, write_frame

SASL_AUTHENTICATION_FAILED = 58
SIGNATURE_SECONDS = 900


def botocore_parameters(keys, region, host, moment):
    """botocore's add_auth reads the clock, so its steps are taken here, for a given moment."""
    signer = SigV4QueryAuth(keys, "kafka-cluster", region, SIGNATURE_SECONDS)
    request = AWSRequest("GET", f"https://{host}/", params={"Action": "kafka-cluster:Connect"})
    request.context["timestamp"] = moment
    signer._modify_request_before_signing(request)
    statement = signer.string_to_sign(request, signer.canonical_request(request))
    signer._inject_signature_to_request(request, signer.signature(statement, request))
    return {key.lower(): value for key, value in parse_qsl(urlsplit(request.url).query)}


def signed_request(mechanism, message):
    """The host and the parameters of either form of MSK's login."""
    if mechanism == "AWS_MSK_IAM":
        parameters = json.loads(message)
        assert parameters.pop("version") == "2020_10_22"
        return parameters.pop("host"), parameters
    token = message.split("\x01")[1].removeprefix("auth=Bearer ")
    assert "=" not in token
    url = urlsplit(base64.urlsafe_b64decode(token + "==").decode())
    assert (url.scheme, url.path) == ("https", "/")
    return url.netloc, {key.lower(): value for key, value in parse_qsl(url.query)}


def is_signed_by(keys, region):
    def judge(mechanism, message):
        host, parameters = signed_request(mechanism, message)
        moment = parameters["x-amz-date"]
        age = time.time() - timegm(time.strptime(moment, "%Y%m%dT%H%M%SZ"))
        named = parameters.pop("user-agent").startswith("kmedic/")
        return named and abs(age) < 60 and parameters == botocore_parameters(keys, region, host, moment)

    return judge


class Handler(BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(self.server.broker) as upstream:
            self.mechanism, self.admitted = None, False
            while reply := self.answer(Request(read_frame(self.request), upstream)):
                write_frame(self.request, reply)

    def answer(self, request):
        if request.api == "SaslHandshake":
            self.mechanism = request.fields()["Mechanism"]
            fields = {"Mechanisms": [self.mechanism]}
        elif request.api == "SaslAuthenticate":
            fields = self.authenticate(bytes(request.fields()["AuthBytes"]).decode())
        else:
            return request.send() if self.admitted or request.api == "ApiVersions" else None
        codec = request.codec("Response")
        return request.frame[4:8] + b"\0" * codec.flexible + codec.encode(fields)

    def authenticate(self, message):
        self.server.logins.append((self.mechanism, message))
        self.admitted = self.server.judge(self.mechanism, message)
        if not self.admitted:
            return {"ErrorCode": SASL_AUTHENTICATION_FAILED, "ErrorMessage": "Access denied"}
        receipt = b'{"version":"2020_10_22","request-id":"1"}'
        return {"AuthBytes": receipt if self.mechanism == "AWS_MSK_IAM" else b""}


class Gate(ThreadingTCPServer):
    """Use as a context manager. `judge` takes a mechanism and the client's message, and admits it or not."""

    daemon_threads = True

    def __init__(self, cluster, judge):
        super().__init__(("127.0.0.1", 0), Handler)
        self.broker, self.judge, self.logins = ("127.0.0.1", cluster.port[cluster.live[0]]), judge, []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.advertised = cluster.bootstrap
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def options(self, host):
        """The bootstrap address and the map that lead both it and the broker's own address here."""
        return [
            f"{host}:9098",
            "--address-map",
            f"{host}:9098={self.address},{self.advertised}={self.address}",
        ]
