"""Fine-tuning an encoder on a desk's examples. Only this package needs torch."""
