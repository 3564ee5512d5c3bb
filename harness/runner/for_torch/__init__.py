"""PyTorch on the CPU runner. A repro has a copy, so nothing here uses the rest of nanfuzz."""
