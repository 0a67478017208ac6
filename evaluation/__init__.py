"""Paired evaluation, tournaments, statistics and manifests."""
