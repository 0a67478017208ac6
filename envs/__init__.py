"""Scenarios, the engine, its interfaces and the ledger."""

VERSION = 0
"""The environment's version. It rises with any change that can alter results."""
ENV_ID = f"bidarena/Market-v{VERSION}"
