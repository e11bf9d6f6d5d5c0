"""Estimators that turn weighted draws into G, T, V, WAIC, LOO, WBIC and the free energy."""
