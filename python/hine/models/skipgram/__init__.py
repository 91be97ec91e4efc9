"""Methods that train on pairs of nodes by SGD: `line` has those on edges, and `walks` the rest."""
