from tests.readers.local.training.conftest import folder, notes  # noqa: F401
