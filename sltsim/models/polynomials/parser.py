"""A parser for polynomials with rational coefficients, such as `(x^2 - y^3)^2` or `x²y² + z⁴`."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from sltsim.errors import ModelError
from sltsim.models.measures.prior import validate_coordinate_count

MAX_LENGTH = 200_000
MAX_DEGREE = 64
MAX_TERM_COUNT = 20_000
_MAX_PRODUCT_COUNT = 10_000_000
_MAX_DEPTH = 50
_MAX_COEFFICIENT_BITS = 4_000

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}(?![0-9]))?"
_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(rf"{_NUMBER}|{_NAME}|\*\*|\S")
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SYMBOLS = str.maketrans(
    f"{_SUPERSCRIPTS}₀₁₂₃₄₅₆₇₈₉{{}}\N{MINUS SIGN}\N{EN DASH}·⋅\N{MULTIPLICATION SIGN}",
    "01234567890123456789()--***",
)

type Terms = list[fmpq_mpoly]  # the summands of an expression, as they were written


def parse_polynomials(texts: Sequence[str], constants: Mapping[str, float]) -> list[Terms]:
    """Parse each text. Every name that is not in `constants` is a variable of them all."""
    if (length := sum(map(len, texts))) > MAX_LENGTH:
        raise ModelError(f"the polynomial has {length:,} characters; the limit is {MAX_LENGTH:,}")
    token_lists = [_split_tokens(text) for text in texts]
    names = {token for tokens in token_lists for token in tokens if re.fullmatch(_NAME, token)}
    for name in constants.keys() - names:
        raise ModelError(f"the polynomial does not use the argument {name}")
    variables = sorted(names - constants.keys())
    if not variables:
        raise ModelError("the polynomial has no variable")
    validate_coordinate_count(len(variables))
    for name in variables:
        if len(name) > 1 and name.isalpha() and set(name) & names:
            raise ModelError(
                f"{name!r} is ambiguous; write {'*'.join(name)} for a product, or rename it"
            )
    # FLINT accepts only ASCII names, so they are encoded.
    context = fmpq_mpoly_ctx.get(tuple(name.encode().hex() for name in variables))
    values = dict(zip(variables, context.gens(), strict=True))
    for name, value in constants.items():
        if not isinstance(value, int | float):
            raise ModelError(f"the argument {name} of a polynomial must be a number")
        values[name] = context.constant(convert_to_rational(value))
    return [_Parser(tokens, context, values).parse_expression() for tokens in token_lists]


def get_variable_names(polynomial: fmpq_mpoly) -> list[str]:
    return [bytes.fromhex(name).decode() for name in polynomial.context().names()]


def convert_to_rational(number: str | float) -> fmpq:
    """Read a float as the decimal that it prints as, so that 0.1 is 1/10."""
    return fmpq(*Fraction(str(number)).as_integer_ratio())


def _split_tokens(text: str) -> list[str]:
    return _TOKEN.findall(re.sub(f"[{_SUPERSCRIPTS}]+", r"^\g<0> ", text).translate(_SYMBOLS))


class _Parser:
    """Recursive descent, since Python's parser accepts neither `2x` nor thousands of terms."""

    def __init__(
        self, tokens: list[str], context: fmpq_mpoly_ctx, values: Mapping[str, fmpq_mpoly]
    ) -> None:
        self.tokens, self.context, self.values = [*tokens, ""], context, values
        self.index = self.depth = 0

    def parse_expression(self) -> Terms:
        terms = self._parse_terms()
        if self._get_token():
            raise self._build_error("expected an operator")
        return terms

    def _parse_terms(self) -> Terms:
        terms = [self._parse_product()]
        while self._get_token() in ("+", "-"):
            terms.append(self._parse_product())
        return terms

    def _parse_product(self) -> fmpq_mpoly:
        product, is_after_division = self._parse_signed_power(), False
        while True:
            if self._consume("/"):
                divisor, is_after_division = self._parse_signed_power(), True
                if divisor.is_zero() or not divisor.is_constant():
                    raise self._build_error("a divisor must be a nonzero number")
                product /= divisor
            elif self._consume("*"):
                product = _multiply(product, self._parse_signed_power())
                is_after_division = False
            elif self._get_token() == "(" or self._get_token() in self.values:
                if is_after_division:
                    raise self._build_error("a product after / is ambiguous without *")
                product = _multiply(product, self._parse_signed_power())
            else:
                return product

    def _parse_signed_power(self) -> fmpq_mpoly:
        sign = 1
        while token := self._consume("+", "-"):
            sign *= -1 if token == "-" else 1
        base = self._parse_operand()
        if not self._consume("^", "**"):
            return sign * base
        exponent = self._parse_operand()
        value = sum(exponent.coeffs(), fmpq(0))
        if not exponent.is_constant() or value.q != 1 or value < 0:
            raise self._build_error("an exponent must be a non-negative integer")
        if value > MAX_DEGREE:
            raise ModelError(f"the polynomial has an exponent {value}; the limit is {MAX_DEGREE}")
        power = self.context.constant(sign)
        for _ in range(int(value)):
            power = _multiply(power, base)
        return power

    def _parse_operand(self) -> fmpq_mpoly:
        token = self._get_token()
        if self._consume("("):
            self.depth += 1
            if self.depth > _MAX_DEPTH:
                raise ModelError(f"the polynomial nests more than {_MAX_DEPTH} parentheses")
            terms = self._parse_terms()
            if not self._consume(")"):
                raise self._build_error("expected )")
            self.depth -= 1
            return sum(terms, self.context.constant(0))
        if re.fullmatch(_NUMBER, token):
            self.index += 1
            return self.context.constant(convert_to_rational(token))
        if token not in self.values:
            raise self._build_error("expected a number, a variable or (")
        self.index += 1
        if self._get_token() == "(" and len(token) > 1 and token.isalpha():
            raise self._build_error(f"a polynomial has no function {token}; a product needs *")
        return self.values[token]

    def _get_token(self) -> str:
        return self.tokens[self.index]

    def _consume(self, *expected: str) -> str:
        """Advance past the next token and return it if it is one of `expected`, or return ""."""
        token = self._get_token() if self._get_token() in expected else ""
        self.index += bool(token)
        return token

    def _build_error(self, cause: str) -> ModelError:
        before = "".join(self.tokens[max(self.index - 12, 0) : self.index])
        found = repr(self._get_token()) if self._get_token() else "the end"
        position = f"at {found} after {before!r}" if before else f"at {found}"
        return ModelError(f"the polynomial is invalid {position}: {cause}")


def _multiply(first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
    if (degree := first.total_degree() + second.total_degree()) > MAX_DEGREE:
        raise ModelError(f"the polynomial has degree {degree} or more; the limit is {MAX_DEGREE}")
    if (
        len(first) * len(second) > _MAX_PRODUCT_COUNT
        or len(product := first * second) > MAX_TERM_COUNT
    ):
        raise ModelError(
            f"the polynomial expands to more than the limit of {MAX_TERM_COUNT:,} terms"
        )
    if product and product.leading_coefficient().height_bits() > _MAX_COEFFICIENT_BITS:
        raise ModelError(f"a coefficient is past the limit of {_MAX_COEFFICIENT_BITS:,} bits")
    return product
