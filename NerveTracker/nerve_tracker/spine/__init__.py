"""All that is known of spines: the parts of a root's course, and what a ganglion is."""
