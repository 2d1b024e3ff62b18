"""The name by which benchmarks/keys.py imports Candidate."""

from .candidates import Candidate

Offer = Candidate
