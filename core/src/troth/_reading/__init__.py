"""From text to claims. Readers only propose; the rules decide."""
