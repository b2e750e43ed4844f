"""Claims: proving who owns a namespace, and what a verified owner gets."""
