"""Community types: the Dirichlet-multinomial mixture of Holmes et al. 2012."""
