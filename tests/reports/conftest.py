from tests.install.conftest import cli  # noqa: F401
