"""Private helpers that every layer may use. They import nothing from the layers above."""
