"""One softmax attention head: reduced-rank regression on the centered logits."""

from sltsim.models.builtin.networks.attention import build_attention
from sltsim.theory.closed_forms import compute_reduced_rank_rlct
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(tokens: int, embedding: int, scale: float) -> Invariants:
    return Invariants(*compute_reduced_rank_rlct(tokens, tokens - 1, embedding, 0))  # recalled


FAMILY = Family(build_attention, compute_invariants, "Levine (2026), problem MAIS-A6, unrefereed")
