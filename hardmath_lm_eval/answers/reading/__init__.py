"""The only code that looks at a response's text. It finds the answer that a reply commits to."""
