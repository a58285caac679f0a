"""One function for each operation. Each takes an `OperationContext` and its request."""
