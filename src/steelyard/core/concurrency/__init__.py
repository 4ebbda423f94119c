"""Work on this machine's threads or on a cluster, and its deadline."""
