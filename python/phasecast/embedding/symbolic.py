"""Observability from known equations (Krakovská et al., section 2.2)."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from phasecast import checks
from phasecast.errors import InputError


@dataclass(frozen=True)
class Observability:
    """What one variable and its time derivatives reveal of the state.

    Attributes
    ----------
    matrix
        The Jacobian of (s, ds/dt, d²s/dt², …) with respect to the state.
    determinant
        Where this is zero, the state cannot be recovered.
    coefficient
        From 0, unobservable, to 1, observable everywhere.

    Examples
    --------
    >>> import phasecast as pc
    >>> from sympy import symbols
    >>> x, y, z = symbols("x y z")
    >>> rossler = pc.observability({x: -y - z, y: x + 0.398 * y, z: 2 + z * (x - 4)})
    >>> abs(rossler["y"].determinant)
    1
    """

    matrix: Any
    determinant: Any
    coefficient: float


def observability(
    equations: Mapping[Any, Any] | Sequence[Any], variables: Sequence[Any] | None = None
) -> dict[str, Observability]:
    """The observability of known equations from each of their variables. It needs SymPy.

    The coefficient is 1 if the determinant is a constant other than zero, and 0 if it is zero. Otherwise the
    determinant is written as its non-zero products of matrix entries; if these have N factors in all, of
    which c are constant, p polynomial and r anything else, the coefficient is c/N + p/N² + r/N³.

    Parameters
    ----------
    equations
        A mapping from SymPy symbols to their time derivatives, or a list of the derivatives.
    variables
        The symbols, if `equations` is a list.

    Returns
    -------
    dict
        An `Observability` for the name of each variable.

    References
    ----------
    Krakovská et al., section 2.2, who quote another coefficient.

    Examples
    --------
    >>> import phasecast as pc
    >>> from sympy import symbols
    >>> x, y, z = symbols("x y z")
    >>> rossler = pc.observability({x: -y - z, y: x + 0.398 * y, z: 2 + z * (x - 4)})
    >>> {name: round(found.coefficient, 2) for name, found in rossler.items()}
    {'x': 0.86, 'y': 1.0, 'z': 0.56}
    """
    try:
        import sympy
    except ImportError:
        raise ImportError("pc.observability needs SymPy. Install it with: pip install sympy") from None

    state = list(equations if variables is None else variables)
    rates = list(equations.values() if isinstance(equations, Mapping) else equations)
    if not state or len(state) != len(rates) or not all(isinstance(symbol, sympy.Symbol) for symbol in state):
        raise InputError("Give one equation for each variable, as {x: dx/dt, ...} with SymPy symbols as the keys.")
    checks.within_limit("The number of equations", len(state), 6, "The determinants grow too large beyond that.")
    try:
        field = sympy.Matrix([sympy.nsimplify(sympy.sympify(rate, strict=True), rational=True) for rate in rates])
    except sympy.SympifyError as error:
        raise InputError(f"The equations must be SymPy expressions, not {error.expr!r}.") from None

    results = {}
    for symbol in state:
        derivatives = [symbol]
        while len(derivatives) < len(state):
            derivatives.append(sympy.expand((sympy.Matrix([derivatives[-1]]).jacobian(state) * field)[0]))
        matrix = sympy.Matrix(derivatives).jacobian(state)
        determinant = sympy.factor(matrix.det(method="berkowitz"))
        results[str(symbol)] = Observability(matrix, determinant, _coefficient(matrix, determinant, state))
    return results


def _coefficient(matrix: Any, determinant: Any, state: list[Any]) -> float:
    if not determinant.has(*state):
        return float(determinant != 0)
    products = (
        [matrix[row, column] for row, column in enumerate(order)] for order in itertools.permutations(range(len(state)))
    )
    factors = [factor for product in products if 0 not in product for factor in product]
    powers = [1 if not factor.has(*state) else 2 if factor.is_polynomial(*state) else 3 for factor in factors]
    return float(sum(len(factors) ** -power for power in powers))
