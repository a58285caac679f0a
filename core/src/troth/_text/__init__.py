"""Folding, splitting, stemming, matching and escaping text."""
