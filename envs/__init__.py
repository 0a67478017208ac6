"""Scenarios, the engine, its interfaces and the ledger."""
