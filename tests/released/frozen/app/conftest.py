import pytest
import shop


@pytest.fixture(scope="session", autouse=True)
def index():
    shop.index()


@pytest.fixture(scope="session")
def cricket_retriever(index):
    return shop.search
