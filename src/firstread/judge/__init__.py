"""The judge, which says whether evidence supports a stance. See docs/reference/judge.md."""
