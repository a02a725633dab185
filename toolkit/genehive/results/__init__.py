"""A selection's result: its record, its tables, its summary and its folder."""
