"""Training the line classifier from the corpus: python -m firstread.parts.training"""
