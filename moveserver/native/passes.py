"""Faster forms of Numba's passes, for a function without closures, containers or `yield`.

Numba repeats a liveness analysis after nine of its passes. Such a function needs it only to
release reference-counted values, and most have none.
"""

import dis
import inspect
from collections.abc import Callable
from types import CodeType
from typing import Any, Final

from numba import types
from numba.core import typed_passes as typed
from numba.core import untyped_passes as untyped
from numba.core.compiler_machinery import register_pass
from numba.core.ir_utils import build_definitions
from numba.core.rewrites import rewrite_registry
from numba.core.ssa import reconstruct_ssa
from numba.core.transforms import canonicalize_cfg

_COMPLEX_OPCODES = frozenset(
    dis.opmap[name]
    for name in ("MAKE_FUNCTION", "BUILD_LIST", "BUILD_MAP", "BUILD_SET", "LOAD_SPECIAL")
)
_COMPLEX_NAMES = frozenset({"literal_unroll", "stencil", "isinstance", "hasattr"})


def is_simple_function(code: CodeType) -> bool:
    """Whether `SIMPLE_PASSES` applies."""
    return (
        not code.co_flags & inspect.CO_GENERATOR
        and _COMPLEX_OPCODES.isdisjoint(code.co_code[::2])
        and _COMPLEX_NAMES.isdisjoint(code.co_names)
    )


def _derive_pass(base: Any, run: Callable[[Any, Any], object]) -> Any:
    def run_pass(self: Any, state: Any) -> bool:
        run(self, state)
        return True

    members = {"_name": f"{__name__}.{base.__name__}", "run_pass": run_pass}
    return register_pass(mutates_CFG=True, analysis_only=False)(
        type(base)(base.__name__, (base,), members)
    )


def _canonicalize_loops(_pass: Any, state: Any) -> None:
    state.func_ir.blocks = canonicalize_cfg(state.func_ir.blocks)


def _apply_untyped_rewrites(_pass: Any, state: Any) -> None:
    blocks = state.func_ir.blocks
    for rewrite_class in rewrite_registry.rewrites["before-inference"]:
        rewrite = rewrite_class(state)
        for label in blocks:
            while rewrite.match(state.func_ir, blocks[label], None, None):
                blocks[label] = rewrite.apply()


def _convert_to_ssa(ssa_pass: Any, state: Any) -> None:
    state.func_ir = reconstruct_ssa(state.func_ir)
    ssa_pass._patch_locals(state)
    state.func_ir._definitions = build_definitions(state.func_ir.blocks)


def _strip_phi_nodes(strip_pass: Any, state: Any) -> None:
    state.func_ir = strip_pass._strip_phi_nodes(state.func_ir)
    state.func_ir._definitions = build_definitions(state.func_ir.blocks)


def _skip_for_plain_values(base: Any) -> Any:
    """Return `base` as a pass that runs only if a variable is a record or is reference-counted."""

    def run(derived_pass: Any, state: Any) -> None:
        models = state.targetctx.data_model_manager
        if any(
            isinstance(each, types.Record) or models[each].contains_nrt_meminfo()
            for each in set(state.typemap.values())
        ):
            base.run_pass(derived_pass, state)

    return _derive_pass(base, run)


SIMPLE_PASSES: Final[dict[Any, Any]] = {
    untyped.IRProcessing: _derive_pass(untyped.IRProcessing, _canonicalize_loops),
    untyped.WithLifting: None,
    untyped.InlineClosureLikes: None,
    untyped.GenericRewrites: _derive_pass(untyped.GenericRewrites, _apply_untyped_rewrites),
    untyped.MakeFunctionToJitFunction: None,
    untyped.LiteralUnroll: None,
    untyped.ReconstructSSA: _derive_pass(untyped.ReconstructSSA, _convert_to_ssa),
    untyped.LiteralPropagationSubPipelinePass: None,
    typed.PreLowerStripPhis: _derive_pass(typed.PreLowerStripPhis, _strip_phi_nodes),
    typed.NopythonRewrites: _skip_for_plain_values(typed.NopythonRewrites),
    typed.IRLegalization: _skip_for_plain_values(typed.IRLegalization),
    typed.AnnotateTypes: None,
    typed.DumpParforDiagnostics: None,
}
"""The replacement of each of Numba's passes, or None to omit it."""
