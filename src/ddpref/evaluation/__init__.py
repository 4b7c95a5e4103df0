"""How good a preference is: metrics, cross-validated reports, and the paper's experiments."""
