"""What is made of the solver's answer: curves, costates, the error estimate, a validation and a figure."""
