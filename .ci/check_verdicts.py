"""Check the verdicts of the default studies: `python .ci/check_verdicts.py OUTPUT_DIRECTORY`."""

import sys

import pandas as pd

verdicts = pd.read_csv(f"{sys.argv[1]}/verdicts.csv")
verdicts["is_confirmed"] = verdicts.verdict == "confirmed"
claims = verdicts.dropna(subset="theory")
lambda_nu_rows = claims.query("quantity in ('lambda', 'nu')")
law_rows = claims.query("source in ('free_energy', 'wbic') or quantity in ('waic_gap', 'loo_gap')")
excess_G_rows = verdicts.query("quantity == 'lambda' and source == 'excess_G'")
product_m_rows = verdicts.query("quantity == 'm' and model == 'product'")

# description: (whether each row passed, the minimum fraction of rows that must pass)
checks = {
    "rows not rejected": (verdicts.verdict != "rejected", 1),
    "λ and ν confirmed": (lambda_nu_rows.is_confirmed, 0.95),
    "asymptotic laws confirmed": (law_rows.is_confirmed, 0.95),
    "λ confirmed by source excess_G": (excess_G_rows.is_confirmed, 1),
    "m confirmed for model product": (product_m_rows.is_confirmed, 1),
}
for description, (passed, _) in checks.items():
    print(f"{description}: {passed.sum()} of {len(passed)}")
model_count = len(verdicts.groupby(["study", "arguments"], dropna=False))
assert len(excess_G_rows) == model_count, (
    f"expected {model_count} λ rows with source excess_G (one per model), got {len(excess_G_rows)}"
)
sys.exit(not all(passed.mean() >= min_fraction for passed, min_fraction in checks.values()))
