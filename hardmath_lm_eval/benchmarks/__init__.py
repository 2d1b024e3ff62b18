"""Pinned sources to Hugging Face datasets: rows, errata and prompts."""
