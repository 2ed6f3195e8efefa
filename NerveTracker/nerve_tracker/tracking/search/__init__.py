"""The filter: from clicks to the lineages of particles that pass them."""
