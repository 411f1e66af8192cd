import pytest

from firstread import load_desk

_DESK = """
name: shop
main_fact: topic
facts:
  topic: {values: {order: {phrases: [order, bestellung]}, refund: {phrases: [refund]}}}
  FACTS
queues: {SHOP: , GERMAN: }
refusal: HUMAN
priorities: [urgent, high, normal, low]
plans: {all: {hours: {urgent: 1, high: 4, normal: 24, low: 72}}}
default_plan: all
queue_rules: [QUEUE_RULES]
priority_rules: [PRIORITY_RULES]
MORE
"""


@pytest.fixture
def shop(tmp_path):
    """Writes a small desk with the given rules, and loads it."""

    def load(queue_rules, priority_rules="{id: all, priority: normal}", more="", facts=""):
        text = _DESK.replace("QUEUE_RULES", queue_rules).replace("PRIORITY_RULES", priority_rules)
        (tmp_path / "desk.yaml").write_text(text.replace("MORE", more).replace("FACTS", facts))
        return load_desk(tmp_path)

    return load
