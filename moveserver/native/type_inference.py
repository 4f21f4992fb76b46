"""Numba's type inference, without its repeated work. The inferred types are the same."""

from typing import Any

from numba import types
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import NumbaWarning, WarningsFixer  # type: ignore[attr-defined]
from numba.core.typeinfer import ConstraintNetwork, TypeInferer, TypeVarMap

from moveserver.native.scalar_builtins import resolve_scalar_call

_builtin_signatures: dict[tuple[Any, ...], Any] = {}
"""By callee and argument types. Numba tries dozens of templates for each use of an operator."""


def is_builtin_signature(callee: Any, signature: Any) -> bool:
    """Whether a call resolved to a builtin, and not to an `overload`, which depends on flags."""
    return getattr(callee, "_impl_keys", {}).get(signature.args) is callee.typing_key


class _RecordingTypeVarMap(TypeVarMap):
    def __init__(self) -> None:
        self.accesses: list[tuple[Any, Any]] = []
        """Each variable that was looked up, with its type at that time."""

    def __getitem__(self, name: str) -> Any:
        variable = self.get(name)
        if variable is None:
            variable = super().__getitem__(name)
        self.accesses.append((variable, variable.type))
        return variable


class _IncrementalNetwork(ConstraintNetwork):
    """Numba runs every constraint until no type changes. This skips those with unchanged inputs."""

    def __init__(self) -> None:
        super().__init__()
        self._inputs: dict[Any, list[tuple[Any, Any]]] = {}

    def propagate(self, inferer: Any) -> list[Exception]:
        errors, single = [], ConstraintNetwork()
        for constraint in self.constraints:
            inputs = self._inputs.pop(constraint, None)
            if inputs is None or any(variable.type is not old for variable, old in inputs):
                accesses: list[tuple[Any, Any]] = []
                inferer.typevars.accesses = accesses
                single.constraints = [constraint]
                if new_errors := single.propagate(inferer):
                    errors += new_errors
                    continue
                # A variable that the constraint itself has defined is its output.
                inputs = [(each, each.type if old is None else old) for each, old in accesses]
            self._inputs[constraint] = inputs
        inferer.typevars.accesses = []
        return errors


class _Inferer(TypeInferer):
    def __init__(self, context: Any, function_ir: Any, warnings: Any) -> None:
        super().__init__(context, function_ir, warnings)
        self.typevars = _RecordingTypeVarMap()
        self.typevars.set_context(context)
        self.constraints = _IncrementalNetwork()

    def copy(self, skip_recursion: bool = False) -> Any:
        original = super().copy(skip_recursion)
        clone = _Inferer(self.context, self.func_ir, self.warnings)
        clone.arg_names, clone._skip_recursion = original.arg_names, skip_recursion
        clone.typevars.update(original.typevars)
        return clone

    def resolve_call(self, callee: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not isinstance(callee, types.Function):
            return super().resolve_call(callee, arguments, keywords)
        key = callee, *arguments
        signature = _builtin_signatures.get(key)
        signature = signature or resolve_scalar_call(self.context, callee, arguments)
        if signature is None:
            signature = super().resolve_call(callee, arguments, keywords)
            if signature and is_builtin_signature(callee, signature):
                _builtin_signatures[key] = signature
        return signature


@register_pass(mutates_CFG=True, analysis_only=False)
class TypeInference(FunctionPass):
    _name = f"{__name__}.TypeInference"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function_ir, context, warnings = state.func_ir, state.typingctx, WarningsFixer(NumbaWarning)
        inferer = _Inferer(context, function_ir, warnings)
        frame = state.targetctx.target, inferer, function_ir.func_id, state.args
        with context.callstack.register(*frame), warnings:
            for index, argument in enumerate(zip(function_ir.arg_names, state.args, strict=True)):
                inferer.seed_argument(argument[0], index, argument[1])
            if state.return_type is not None:
                inferer.seed_return(state.return_type)
            for name, local_type in state.locals.items():
                inferer.seed_type(name, local_type)
            inferer.build_constraint()
            inferer.propagate()
            state.typemap, state.return_type, state.calltypes = inferer.unify()
        return True
