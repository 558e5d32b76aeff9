"""A primal-dual interior-point method for nonlinear programs in stages. It knows no robot and no spline."""
