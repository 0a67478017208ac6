"""A market that clients post tasks to, and the ledger that keeps it."""
