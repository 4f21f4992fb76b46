"""The Numba pipeline that compiles moveserver's functions to LLVM IR."""

import operator
from functools import cache, partial
from typing import Any

from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering, NopythonTypeInference

from moveserver.native.linking import UnlinkedLibrary, get_recursive_callees
from moveserver.native.passes import SIMPLE_PASSES, is_simple_function
from moveserver.native.scalar_builtins import emit_scalar_call, resolve_scalar_call
from moveserver.native.type_inference import TypeInference, is_builtin_signature

_environments: list[Any] = []
"""Those whose addresses are in machine code."""


class NativeLower(Lower):
    """Generates the IR of every function that moveserver compiles."""

    def init(self) -> None:
        super().init()
        self.context.get_abi_sizeof = partial(_get_abi_size, self.context.target_data)

    def lower_binop(self, result_type: Any, expression: Any, operator_: Any) -> Any:
        """Numba types the operator up to four more times, for constants that only `**` uses."""
        context, signature = self.context, self.fndesc.calltypes[expression]
        function_type = context.typing_context.resolve_value_type(operator_)
        is_power = operator_ in (operator.pow, operator.ipow)
        if is_power or not is_builtin_signature(function_type, signature):
            return super().lower_binop(result_type, expression, operator_)
        operands = expression.lhs, expression.rhs
        values = list(map(self._cast_var, operands, signature.args, strict=True))
        value = context.get_function(function_type, signature)(self.builder, values)
        return context.cast(self.builder, value, signature.return_type, result_type)

    def lower_print(self, instruction: Any) -> None:
        """Numba boxes the arguments in an environment, which it sets only for Python's calls."""
        context, builder = self.context, self.builder
        _environments.append(self.env)
        address = context.add_dynamic_addr(builder, id(self.env), info="environment")
        variable = context.declare_env_global(self.module, context.get_env_name(self.fndesc))
        builder.store(address, variable)
        super().lower_print(instruction)

    def _lower_call_normal(self, callee: Any, call: Any, signature: Any) -> Any:
        if call.kws or not resolve_scalar_call(self.context.typing_context, callee, signature.args):
            return super()._lower_call_normal(callee, call, signature)
        values = self.fold_call_args(callee, signature, call.args, call.vararg, call.kws)
        return emit_scalar_call(self.context, self.builder, callee, signature, values)

    def _lower_call_RecursiveCall(self, callee: Any, *arguments: Any) -> Any:  # noqa: N802
        get_recursive_callees(self.library).append(callee.dispatcher_type.dispatcher)
        return super()._lower_call_RecursiveCall(callee, *arguments)


@cache
def _get_abi_size(target_data: Any, ir_type: Any) -> int:
    """llvmlite parses a module to find a size, and Numba asks for that of every variable."""
    size: int = ir_type.get_abi_size(target_data)
    return size


def create_compiler_class(lower: type[NativeLower], *, emits_code: bool = False) -> Any:
    """Return a Numba compiler that generates the IR with `lower`.

    Without `emits_code`, the result is an `UnlinkedLibrary`, which Python cannot call.
    """

    @register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(NativeLowering):
        _name = f"{lower.__module__}.{lower.__name__}"
        lowering_class = lower

    class CustomCompiler(Compiler):
        def define_pipelines(self) -> Any:
            state = self.state
            if not emits_code:
                state.library = UnlinkedLibrary(
                    state.targetctx.codegen(),
                    state.func_id.func_name,
                    is_checked=bool(state.flags.boundscheck),
                )
                state.flags.no_compile = True
            replacements = {NopythonTypeInference: TypeInference, NativeLowering: Lowering}
            if is_simple_function(state.func_id.code):
                replacements |= SIMPLE_PASSES
            [pipeline] = super().define_pipelines()
            pipeline.passes = [
                (replacement, description)
                for original, description in pipeline.passes
                if (replacement := replacements.get(original, original))
            ]
            pipeline.finalize()
            return [pipeline]

    return CustomCompiler


NativeCompiler = create_compiler_class(NativeLower)
