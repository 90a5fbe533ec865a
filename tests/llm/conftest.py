import pytest

from icubench.llm import client
from tests.llm.project import Project, build_results
from tests.llm.server import Server


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client, "FIRST_BACKOFF_SECONDS", 0.02)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def ready_results(tmp_path_factory):
    return build_results(tmp_path_factory.mktemp("results"))


@pytest.fixture
def project(ready_results, server, in_own_folder):
    return Project(ready_results, server)
