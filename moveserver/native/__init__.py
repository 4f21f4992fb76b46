"""The building blocks of compiled code: structs, pointers, bitboards and decorators."""

from moveserver.native.compiler import (
    EntryPoint,
    compile_entry_point,
    is_native,
    native,
    subroutine,
)
from moveserver.native.primitives import (
    bits_to_float,
    copy_words,
    float_to_bits,
    highest_bit,
    lowest_bit,
    mix,
    popcount,
    prefetch,
    single_bit,
    word,
    word_count,
)
from moveserver.native.structs import Bits, Bytes, Float64s, Floats, Int16s, Int32s, Int64s, Struct

__all__ = [
    "Bits",
    "Bytes",
    "EntryPoint",
    "Float64s",
    "Floats",
    "Int16s",
    "Int32s",
    "Int64s",
    "Struct",
    "bits_to_float",
    "compile_entry_point",
    "copy_words",
    "float_to_bits",
    "highest_bit",
    "is_native",
    "lowest_bit",
    "mix",
    "native",
    "popcount",
    "prefetch",
    "single_bit",
    "subroutine",
    "word",
    "word_count",
]
