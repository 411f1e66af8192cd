"""Text encoders: fetching one, converting it to int8 ONNX, and running it. None needs torch."""

ENGLISH_ENCODER = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# From its model card, with the Bosnian and Norwegian that are often taken for two of them.
_LISTED = """
    ar bg bs ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn
    mr ms my nb nl nn no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh
"""
MULTILINGUAL_LANGUAGES = frozenset(_LISTED.split())
