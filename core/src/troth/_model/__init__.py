"""The data types that every layer shares, with the functions that validate and compare their fields."""
