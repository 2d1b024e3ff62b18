- dataset:
    id: hardmath-lm-eval/hardmath
    task_id: hardmath_fresh_laplace
  value: 56.0
  notes: 50 responses to 50 problems, no tools
