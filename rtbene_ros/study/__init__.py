"""From results to what a study counts: episodes, each person's figures, tables and a report."""
