"""One function for each operation in the table. Each takes the call and its request."""
