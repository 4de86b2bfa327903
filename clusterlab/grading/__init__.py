"""Graded homework. `student` and `marks` serve the notebooks; the rest is a layer over nbgrader."""
