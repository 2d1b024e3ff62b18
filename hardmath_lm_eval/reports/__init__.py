"""Files in and out: tables, regrading and exports."""
