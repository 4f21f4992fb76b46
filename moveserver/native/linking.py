"""Link an entry point and its callees into one object file, which any process can load.

Numba optimizes each function and emits machine code for it, and again for each of its callers.
Here a callee stays LLVM IR, and only the linked module is optimized and emitted.
"""

from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.registry import cpu_target
from numba.core.runtime import _nrt_python

_SYMBOL_PREFIX = "cfunc."


class UnlinkedLibrary(JITCodeLibrary):
    """One function's IR, and references to the libraries of its callees."""

    def __init__(self, codegen: Any, name: str, *, is_checked: bool) -> None:
        super().__init__(codegen, name)
        self._is_checked, self._bitcode = is_checked, b""
        self._shared_module: Any = None

    def add_ir_module(self, module: Any) -> None:
        """Let LLVM inline an entry point into its C wrapper, which saves a call at run time."""
        if module.name == "cfunc_wrapper":
            for function in module.functions:
                for instruction in function.blocks[0].instructions if function.blocks else ():
                    if isinstance(instruction, ir.CallInstr):
                        instruction.attributes.discard("noinline")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Code with run-time checks is faster if it is also simplified before it is inlined."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions if self._is_checked else ():
            if not function.is_declaration:
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)

    def finalize(self) -> None:
        """Bitcode takes a tenth of the memory of a module."""
        self._bitcode, self._finalized = self._final_module.as_bitcode(), True
        self._final_module.close()

    def load_module(self) -> Any:
        self._ensure_finalized()
        return binding.parse_bitcode(self._bitcode)

    def get_defined_functions(self) -> Any:
        return (each for each in self.load_module().functions if not each.is_declaration)

    def _get_module_for_linking(self) -> Any:
        """Return the function with its callees, for a caller that `numba.njit` compiles."""
        if self._shared_module is None:
            self._shared_module = _link_module(self)
            for function in self._shared_module.functions:
                if not function.is_declaration and function.linkage.name == "external":
                    function.linkage = "linkonce_odr"
        return self._shared_module


def get_recursive_callees(library: Any) -> list[Any]:
    """Return the dispatchers that `library` calls by pointer, which Numba does not link in."""
    callees: list[Any] = vars(library).setdefault("_recursive_callees", [])
    return callees


def create_entry_module(library: UnlinkedLibrary) -> Any:
    """Link and optimize `library`. Every function but its C entry point gets internal linkage.

    Object files from different processes then cannot resolve to each other's functions, and LLVM
    is free to change the calling convention of internal calls.
    """
    module = _link_module(library)
    # Not the variables: `is_relocatable` could not see an address that LLVM has propagated.
    for function in module.functions:
        if not function.is_declaration and not function.name.startswith(_SYMBOL_PREFIX):
            # Renamed, as LLVM's JIT resolves a later weak symbol even to an internal one.
            function.name, function.linkage = f"internal.{function.name}", "internal"
    manager, builder = library.codegen._module_pass_manager()
    manager.run(module, builder)
    module.verify()
    return module


def is_relocatable(module: Any) -> bool:
    """Whether the code holds no address that is valid only in this process."""
    return not _get_unresolved_symbols(module) and not any(
        variable.name.startswith("numba.dynamic.globals") for variable in module.global_variables
    )


def emit_object_code(module: Any) -> bytes:
    code: bytes = cpu_target.target_context.codegen()._tm.emit_object(module)
    return code


@cache
def register_runtime_symbols() -> None:
    """Let object code call Numba's allocator. `rtsys.initialize` would also compile a module."""
    for name, address in _nrt_python.c_helpers.items():
        binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def load_object_code(code: bytes, symbol: str) -> int:
    """Load `code` for the life of the process, and return the address of `symbol`."""
    codegen = cpu_target.target_context.codegen()
    library = codegen.create_library(symbol)
    library.enable_object_caching()
    library._set_compiled_object(code)
    library._finalize_final_module()
    address: int = codegen._engine.get_function_address(symbol)
    return address


def _link_module(library: UnlinkedLibrary) -> Any:
    module = library.load_module()
    dependencies = [each for each in _find_dependencies(library, {}) if each is not library]
    for dependency in dependencies:
        if isinstance(dependency, UnlinkedLibrary):
            module.link_in(dependency.load_module())
    # These come last, as the linker keeps only those of their functions that are referenced.
    finalized = [each for each in dependencies if not isinstance(each, UnlinkedLibrary)]
    for dependency in finalized:
        module.link_in(dependency._get_module_for_linking(), preserve=True)
    if _get_unresolved_symbols(module):
        _link_recursive_calls(module, [library, *dependencies])
    return module


def _find_dependencies(library: Any, visited: dict[Any, None]) -> dict[Any, None]:
    results = [each for f in get_recursive_callees(library) for each in f.overloads.values()]
    for dependency in (*library._linking_libraries, *(result.library for result in results)):
        if dependency not in visited:
            visited[dependency] = None
            _find_dependencies(dependency, visited)
    return visited


def _get_unresolved_symbols(module: Any) -> set[str]:
    return {
        variable.name.removeprefix(RuntimeLinker.PREFIX)
        for variable in module.global_variables
        if variable.is_declaration and variable.name.startswith(RuntimeLinker.PREFIX)
    }


def _link_recursive_calls(module: Any, libraries: list[Any]) -> None:
    """Numba calls most recursive functions through pointers that it sets at run time, and
    sets to `abort` when it loads object code. Define those pointers as constants instead."""
    owners = {
        function.name: library
        for library in libraries
        for function in library.get_defined_functions()
    }
    while symbols := sorted(_get_unresolved_symbols(module) & owners.keys()):
        pointers = libraries[0].codegen._create_empty_module("recursion")
        for symbol in symbols:
            target = ir.Function(pointers, ir.FunctionType(ir.VoidType(), []), symbol)
            pointer = ir.GlobalVariable(pointers, target.type, RuntimeLinker.PREFIX + symbol)
            pointer.initializer, pointer.global_constant = target, True
        module.link_in(binding.parse_assembly(str(pointers)))
        for symbol in symbols:
            if module.get_function(symbol).is_declaration:
                module.link_in(owners[symbol]._get_module_for_linking(), preserve=True)
    for variable in module.global_variables:
        if variable.name.startswith(RuntimeLinker.PREFIX) and not variable.is_declaration:
            variable.linkage = "internal"
