"""Slots and policy from presets and files."""

from troth._config.loading import SlotSource, load_policy, load_slots, preset_names

__all__ = ["SlotSource", "load_policy", "load_slots", "preset_names"]
