"""RT-BENE (Cortacero, Fischer and Demiris, 2019)."""
