- dataset:
    id: lab/hardmath
    task_id: hardmath_deep
  value: 100.0
  notes: 250 responses to 125 problems, no tools
- dataset:
    id: lab/hardmath
    task_id: hardmath_deep_boundary_layer
  value: 100.0
  notes: 50 responses to 25 problems, no tools
- dataset:
    id: lab/hardmath
    task_id: hardmath_deep_degenerate_laplace
  value: 100.0
  notes: 50 responses to 25 problems, no tools
- dataset:
    id: lab/hardmath
    task_id: hardmath_deep_double_laplace
  value: 100.0
  notes: 50 responses to 25 problems, no tools
- dataset:
    id: lab/hardmath
    task_id: hardmath_deep_mellin_sum
  value: 100.0
  notes: 50 responses to 25 problems, no tools
- dataset:
    id: lab/hardmath
    task_id: hardmath_deep_resonance
  value: 100.0
  notes: 50 responses to 25 problems, no tools
