"""From lineages to a result: where a tract ends, how sure it is, and when to ask or refuse."""
