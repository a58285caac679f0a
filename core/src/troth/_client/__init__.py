"""`Memory` and `AsyncMemory`. Nothing here imports the engine until a local store is opened."""
