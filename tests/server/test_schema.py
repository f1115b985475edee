import pytest

from rag_dialog import Bot
from tests.server.clients import ADMIN, KEYS

CHECKS = "not_a_server_error,response_schema_conformance,status_code_conformance"


@pytest.fixture
def index(location):
    return location


def test_schemathesis_finds_no_server_error(served, kb, python):
    api = served(Bot(kb, rerank=False), review=True, rate=10**6, **KEYS)
    options = f"--checks {CHECKS} --max-examples 10 --seed 1 --generation-database none".split()
    done = python(
        *("-m", "schemathesis.cli", "run", f"{api.url}/openapi.json", *options),
        *("--header", f"Authorization: Bearer {ADMIN}", "--suppress-health-check", "all"),
        *("--exclude-path", "/v1/jobs/crawl"),  # the server would fetch any address it made up
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
    metrics = api.get("/metrics", headers={"Authorization": f"Bearer {ADMIN}"}).text
    assert 'code="5' not in metrics and "rag_dialog_turns_total{" in metrics
