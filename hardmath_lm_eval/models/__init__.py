"""Where responses come from: back ends, their options, and the memory plan."""
