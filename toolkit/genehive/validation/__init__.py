"""Held-out estimates: the whole method is refitted in every outer fold."""
