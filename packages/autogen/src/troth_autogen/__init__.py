"""Troth as AutoGen's memory."""
