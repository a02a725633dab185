"""From a method and training samples to a fit. Nothing here reads a file or a held-out sample."""
