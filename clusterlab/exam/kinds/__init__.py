"""One module for each exam skill. Its `LECTURES` lists its kinds of question."""
