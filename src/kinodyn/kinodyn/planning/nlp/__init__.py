"""The nonlinear program: a spline in stages, its terms, and the solver backend. It knows no robot."""
