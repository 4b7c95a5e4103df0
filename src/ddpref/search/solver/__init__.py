"""What HiGHS does: decide whether rules can hold, say why not, and find the optimum."""
