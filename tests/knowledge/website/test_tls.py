"""Crawls over real TLS, with a certificate that is made for the test."""

import ssl
import threading
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from rag_dialog import RagDialogError


@pytest.fixture
def certificate(tmp_path):
    """A self-signed one for 127.0.0.1, in one file with its key."""
    key, now, day = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC), timedelta(days=1)
    name = x509.Name.from_rfc4514_string("CN=Test")
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(hosts, critical=False).sign(key, SHA256())
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (path := tmp_path / "site.pem").write_bytes(signed.public_bytes(Encoding.PEM) + secret)
    return path


@pytest.fixture
def url(tmp_path, certificate):
    (root := tmp_path / "site").mkdir()
    (root / "index.html").write_text('<h1>Home</h1><p>See the <a href="fees.html">list</a>.</p>')
    (root / "fees.html").write_text('<h1 id="parking">Parking</h1><p>Parking costs 4.</p>')
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    handler = partial(SimpleHTTPRequestHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_site_is_crawled_only_while_its_certificate_is_trusted(kb, url, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert len(kb.sync(url).added) == 2

    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(RagDialogError, match=r"not trusted \(self.signed.*set SSL_CERT_FILE"):
        kb.sync(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.with_name("missing.pem")))
    with pytest.raises(RagDialogError, match=r"SSL_CERT_FILE \(No such file"):
        kb.sync(url)
    assert kb.search("parking costs")[0].url == url + "fees.html#parking"
