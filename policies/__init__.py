"""Scripted, learned and LLM bidders, and looking one up by name."""
