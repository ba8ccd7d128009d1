"""Effects, verdicts and rankings from tables of data."""
