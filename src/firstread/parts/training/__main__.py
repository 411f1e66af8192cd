from firstread.parts.classifier import WEIGHTS
from firstread.parts.training.fit import train, write_weights
from firstread.parts.training.layouts import read_pieces

write_weights(train(read_pieces()))
print(f"Wrote {WEIGHTS}")
