"""The variables of a cube, and their long names. Losses are per observation, in nats."""

ESTIMATES = {
    "E_G": "generalization loss E[Gₙ], nats per observation",
    "E_T": "training loss E[Tₙ], nats per observation",
    "E_betaV": "functional variance E[βVₙ]",
    "excess_G": "n(E[Gₙ] − S)",
    "excess_T": "n E[Tₙ − Sₙ]",
    "excess_WAIC": "n E[WAIC − Sₙ], with WAIC as a loss per observation",
    "excess_LOO": "n E[LOO − Sₙ], with LOO as a loss per observation",
    "excess_DIC": "n E[DIC-VB − Sₙ], with DIC-VB as a loss per observation",
    "excess_F": "E[Fₙ(β) − βnSₙ]",
    "excess_WBIC": "E[WBIC − nSₙ]",
    "lambda_n": "learning coefficient at this n, E[β(n(Gₙ−S) + n(Tₙ−Sₙ) + Vₙ)/2]",
    "nu_n": "singular fluctuation at this n, E[βVₙ/2]",
    "bound": "variational lower bound on −(Fₙ(β) − βnSₙ)",
    "max_loglik": "maximized log-likelihood + nSₙ",
}
DIAGNOSTICS = {
    "replicates": "data sets used",
    "ess": "mean effective sample size of a data set's draws",
    "memory": "autocorrelation of the particles over a mutation step",
    "particle_ess": "effective number of independent particles behind a posterior",
    "mixed": "whether the sampler passed its convergence diagnostic",
    "handed_over": "fraction of data sets that fell back from reweighting to SMC",
    "correction": "mean change in βVₙ from correcting for the finite number of draws",
    "pareto_k": "mean Pareto k̂ of the importance weights",
    "unresolved": "fraction of particles at which a finer quadrature rule disagrees on K",
    "gaussian_counts": "whether counts came from the multinomial's Gaussian limit",
}
MODEL_PROPERTIES = {
    "S": "entropy of the truth (the optimal density's loss, if the truth is outside the model)",
    "parameters": "number of free parameters",
    "atoms": "number of quadrature nodes (atoms) that represent the true distribution",
    "asymptotic_atoms": "1 if the atoms match only mean and covariance: exact only as n → ∞",
    "quadrature_limit": "largest n or t at which the atoms resolve K; ∞ if no limit was found",
    "rounding_limit": "largest n that the model's rounding error allows; ∞ if it is no limit",
    "moving_jump": "1 if the model has a jump in x whose position depends on the parameters",
    "local_radius": "half-width of the box about the point at, in prior scales",
    "polish_distance": "Euclidean distance from the point at to the minimum that was used",
    "minimum_K": "K at that minimum, which was subtracted",
    "ladder_count": "independent ladders or batches behind each standard error",
    "effort_used": "effort of the runs: the study's, or more if they were biased or noisy",
    "precision_met": "1 if the precision was reached within the maximum number of runs",
    "derivatives_traced": "1 if JAX traced the model, 0 for finite differences, NaN if unused",
    "on_gpu": "1 if the gradient kernel ran on a GPU",
    "theory_lambda": "learning coefficient λ in theory",
    "theory_lambda_min": "lower bound on λ in theory",
    "theory_lambda_max": "upper bound on λ in theory",
    "theory_m": "multiplicity m in theory",
    "theory_nu": "singular fluctuation ν(β) in theory",
    "theory_nu_is_constant": "1 if theory claims that ν does not vary with β",
}
TEMPERING_TRACE = {
    "t_E_K": "t·E[K] under φ·exp(−tK)",
    "log_Z": "log ∫ φ·exp(−tK)",
    "level_memory": "autocorrelation of the particles over a mutation step",
    "level_ess": "effective number of independent particles at this t",
    "level_unresolved": "fraction of particles at which a finer quadrature rule disagrees on K",
    "level_mixed": "whether the runs passed the convergence diagnostic at this t",
    "prior_K": "largest K among the draws from the prior",
}
REPLICATE_VALUES = {
    "S_n": "empirical entropy Sₙ",
    "G": "generalization loss Gₙ, nats per observation",
    "T": "training loss Tₙ, nats per observation",
    "V": "functional variance Vₙ",
    "WAIC": "WAIC as a loss, nats per observation",
    "LOO": "leave-one-out loss, nats per observation",
    "DIC": "DIC-VB as a loss, nats per observation",
}
SNAPSHOTS = {
    "observations": "a data set's distinct observations",
    "posterior": "a data set's posterior density, relative to its maximum",
    "grid": "the parameters' values along the posterior's axes",
    "truth": "the true parameter",
}
LONG_NAMES = (
    ESTIMATES | DIAGNOSTICS | MODEL_PROPERTIES | TEMPERING_TRACE | REPLICATE_VALUES | SNAPSHOTS
)
_DIMENSIONS = "n beta method t ladder replicate snapshot point axis row column parameter".split()
_GROUPS = ("ladders", "localized", "replicate_values", "snapshots")
RESERVED_NAMES = {*LONG_NAMES, *_DIMENSIONS, *_GROUPS}


def get_long_name(name: str) -> str:
    if name.endswith("_se"):
        return f"standard error of: {get_long_name(name[:-3])}"
    if name.endswith("_sd"):
        return f"standard deviation over data sets behind: {get_long_name(name[:-3])}"
    return LONG_NAMES[name]
