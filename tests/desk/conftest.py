import pytest

from firstread import data


@pytest.fixture
def edited(tmp_path):
    """A built-in desk's file with one change, and without its examples."""

    def edit(name, old, new):
        text = (data.DESKS / name / "desk.yaml").read_text(encoding="utf-8")
        assert old in text
        path = tmp_path / "desk.yaml"
        path.write_text(text.replace(old, new, 1), encoding="utf-8")
        return path

    return edit
