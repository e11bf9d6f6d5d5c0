"""How CPU time grows with n, and with the number of data sets."""

import numpy as np

import sltsim
from benchmarks import measure_cpu_time, print_table


def measure_series(title, name, values, function):
    seconds = [measure_cpu_time(function, value)[1] for value in values]
    print_table(
        title, {name: values, "s": seconds, "ratio to the first": np.divide(seconds, seconds[0])}
    )


if __name__ == "__main__":
    sltsim.simulate("tanh", n=10)  # imports are not timed
    measure_series(
        "One grid point of tanh",
        "n",
        [1e3, 1e10, 1e20, 1e30],
        lambda n: sltsim.simulate("tanh", n=n),
    )
    measure_series(
        "tanh at n = 10³",
        "data sets",
        [3072, 30_720, 307_200],
        lambda count: sltsim.simulate("tanh", n=1e3, replicates=count),
    )
