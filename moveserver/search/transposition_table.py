"""The transposition table, which all searches and threads share.

A slot is two words, and a bucket of four slots fills one cache line. From the top bit:

    data word:  score (48 bits), hash move (16)
    key word:   the key's low bits xor the score (48), depth (9), generation (4), flags (3)

The key's high bits choose the bucket. Lockless hashing (Hyatt and Mann): a slot that two threads
have half written matches no key unless the scores agree, and the hash move is only a hint.

An *entry* is a slot's score above the low 16 bits of its key word. The entry 0 is a miss.
"""

from functools import lru_cache
from hashlib import blake2b
from itertools import count
from mmap import PAGESIZE
from typing import Final

import numpy as np
from numpy.typing import NDArray

from moveserver.native import Bytes, Int32s, Int64s, Struct, native, subroutine
from moveserver.native.atomics import compare_and_swap

BOUND_LOWER: Final = 1
BOUND_UPPER: Final = 2
BOUND_EXACT: Final = BOUND_LOWER | BOUND_UPPER
FLAG_EXHAUSTIVE: Final = 4
"""Every leaf of the subtree was terminal, so the score also holds at any greater depth."""
MOVE_MASK: Final = 0xFFFF
NO_MOVE: Final = -1
CHECK_BITS: Final = MOVE_MASK.bit_length()
"""The solver has no hash move, and stores this many more bits of a key in its place."""

_GENERATION_SHIFT: Final = 3
_GENERATION_MASK: Final = 0xF
_DEPTH_SHIFT: Final = 7
_DEPTH_MASK: Final = 0x1FF
_SCORE_SHIFT: Final = 16
_METADATA_MASK: Final = (1 << _SCORE_SHIFT) - 1

_SLOT_WORDS: Final = 2
_BUCKET_WORDS: Final = 4 * _SLOT_WORDS
_WORD_BYTES: Final = 8
_EMPTY_BUCKET: Final = np.zeros(1, f"V{_WORD_BYTES * _BUCKET_WORDS}")
_SHRINK_FACTOR: Final = 32
_SPLIT_FACTOR: Final = 4
_MAX_DIRTY_COUNT: Final = 1 << 15
_FILTER_MASK: Final = (1 << 18) - 1
_AGE_PENALTY: Final = 4
"""In the replacement scheme, each generation of age counts as this much less depth."""


class TableView(Struct):
    slots: Int64s
    bucket_count: int
    generation: int
    dirty_buckets: Int64s
    dirty_count: Int32s
    """One item: the number of buckets written since `clear`, or _MAX_DIRTY_COUNT if unknown."""
    dirty_filter: Bytes
    """0 for a logged table's bucket that is empty. It stays in the CPU cache, unlike the slots."""


@native
def get_bucket(table: TableView, key: int) -> Int64s:
    return table.slots + _BUCKET_WORDS * _get_bucket_index(table, key)


@native
def _get_bucket_index(table: TableView, key: int) -> int:
    """Map the key's high half to a bucket by multiplication, which suits any `bucket_count`."""
    return (key >> 32 & 0xFFFFFFFF) * table.bucket_count >> 32


@native
def _log_dirty_bucket(table: TableView, key: int) -> None:
    """Let `clear` skip the other buckets. A race between threads only abandons the log."""
    index = table.dirty_count[0]
    if index < _MAX_DIRTY_COUNT and compare_and_swap(table.dirty_count, index, index + 1) == index:
        table.dirty_buckets[index] = _get_bucket_index(table, key)
        table.dirty_filter[table.dirty_buckets[index] & _FILTER_MASK] = 1
    else:
        table.dirty_count[0] = _MAX_DIRTY_COUNT


@native
def probe_entry(table: TableView, key: int) -> tuple[int, int]:
    """Return the entry, and the low bits of its hash move."""
    is_logged = table.dirty_count[0] < _MAX_DIRTY_COUNT
    if is_logged and not table.dirty_filter[_get_bucket_index(table, key) & _FILTER_MASK]:
        return 0, NO_MOVE
    slots = get_bucket(table, key)
    for index in range(0, _BUCKET_WORDS, _SLOT_WORDS):
        data_word, key_word = slots[index], slots[index + 1]
        if _matches_key(data_word, key_word, key):
            return data_word & ~_METADATA_MASK | key_word & _METADATA_MASK, data_word & MOVE_MASK
    return 0, NO_MOVE


@native
def store_entry(table: TableView, key: int, score: int, move: int, depth: int, flags: int) -> None:
    """Depth-preferred replacement with aging. The solver passes log2(nodes) as `depth`."""
    slots = get_bucket(table, key)
    if table.dirty_count[0] < _MAX_DIRTY_COUNT and slots[1] == 0:
        _log_dirty_bucket(table, key)
    victim, lowest_priority = 0, _DEPTH_MASK + 1
    for index in range(0, _BUCKET_WORDS, _SLOT_WORDS):
        key_word = slots[index + 1]
        if key_word == 0 or _matches_key(slots[index], key_word, key):
            victim = index
            break
        age = table.generation - (key_word >> _GENERATION_SHIFT) & _GENERATION_MASK
        priority = get_entry_depth(key_word) - _AGE_PENALTY * age
        if priority < lowest_priority:
            victim, lowest_priority = index, priority
    generation = (table.generation & _GENERATION_MASK) << _GENERATION_SHIFT
    slots[victim] = score << _SCORE_SHIFT | move & MOVE_MASK
    slots[victim + 1] = (key ^ score) << _SCORE_SHIFT | depth << _DEPTH_SHIFT | generation | flags


@subroutine
def store_move(table: TableView, key: int, move: int) -> None:
    """Replace the hash move of an entry, or store one without a bound."""
    entry, _ = probe_entry(table, key)
    depth, flags = max(1, get_entry_depth(entry)), entry & (BOUND_EXACT | FLAG_EXHAUSTIVE)
    store_entry(table, key, get_entry_score(entry), move, depth, flags)


@native
def _matches_key(data_word: int, key_word: int, key: int) -> bool:
    return (data_word ^ key_word ^ key << _SCORE_SHIFT) >> _SCORE_SHIFT == 0


@native
def get_entry_score(entry: int) -> int:
    return entry >> _SCORE_SHIFT


@native
def get_entry_depth(entry: int) -> int:
    return entry >> _DEPTH_SHIFT & _DEPTH_MASK


def compute_collision_bound(node_count: int, size_bytes: int, check_bits: int) -> float:
    """Bound the probability that any probe of a solve matches another position's entry.

    Each node is probed at two times. A slot has 48 bits of a key, and its bucket implies the rest.
    """
    entry_count = min(node_count, size_bytes // (_SLOT_WORDS * _WORD_BYTES))
    entry_count = max(entry_count, _BUCKET_WORDS // _SLOT_WORDS << _SCORE_SHIFT)
    return min(1.0, 2 * node_count * entry_count / 2.0 ** (64 + check_bits))


@lru_cache
def _compute_salt(number: int) -> int:
    return int.from_bytes(blake2b(number.to_bytes(8), digest_size=8).digest(), signed=True)


class TranspositionTable:
    """Owns the memory that compiled code reads through `view`."""

    def __init__(self, size_bytes: int) -> None:
        self.size_bytes, self.salt_seed = size_bytes, 0
        self._dirty_buckets = np.zeros(_MAX_DIRTY_COUNT, np.int64)
        self._dirty_count = np.zeros(1, np.int32)
        self._dirty_filter = np.zeros(_FILTER_MASK + 1, np.uint8)
        self.view = TableView(
            dirty_buckets=self._dirty_buckets,
            dirty_count=self._dirty_count,
            dirty_filter=self._dirty_filter,
        )
        self._salt_numbers = count()
        self._is_prefaulted = False
        self._allocate_slots(size_bytes)

    def shrink(self) -> None:
        """Free most of the memory, and every entry, until `restore_size`."""
        if self._allocated_bytes == self.size_bytes:
            self._allocate_slots(self.size_bytes // _SHRINK_FACTOR)

    def restore_size(self) -> None:
        if self._allocated_bytes != self.size_bytes:
            self._allocate_slots(self.size_bytes)

    def split_memory(self) -> NDArray[np.int64]:
        """Return most of the memory for another use, which is valid while `is_split` holds."""
        self.view.bucket_count = max(1, len(self._slots) // _BUCKET_WORDS // _SPLIT_FACTOR)
        self.is_split = True
        return self._slots[self.view.bucket_count * _BUCKET_WORDS :]

    def merge_memory(self) -> None:
        """Undo `split_memory`. Every entry is lost."""
        if self.is_split:
            self._slots.view(np.uint8).fill(0)
            self.view.bucket_count, self.is_split = len(self._slots) // _BUCKET_WORDS, False
            self._reset_dirty_log()

    def create_salt(self) -> int:
        """Return a value that separates one kind of search's keys from every other kind's.

        It must be unrelated to any hash that a game uses: `mix(n)` would cancel a term of a key.
        """
        return _compute_salt(self.salt_seed + next(self._salt_numbers))

    def prefault_pages(self) -> None:
        """Take the page faults now, and not during a timed search."""
        if not self._is_prefaulted:
            self._slots[:: PAGESIZE // _WORD_BYTES] |= 0
            self._is_prefaulted = True

    def clear(self) -> None:
        dirty_count = self._dirty_count.item()
        if self.is_split:
            self.merge_memory()
        elif dirty_count == _MAX_DIRTY_COUNT:
            self._slots.view(np.uint8).fill(0)
            self._reset_dirty_log()
        elif dirty_count:
            self._buckets.put(indexes := self._dirty_buckets[:dirty_count], _EMPTY_BUCKET)
            self._dirty_filter[indexes & _FILTER_MASK] = self._dirty_count[0] = 0
        self.view.generation, self._salt_numbers = 0, count()

    def _reset_dirty_log(self) -> None:
        self._dirty_filter[:] = self._dirty_count[0] = 0

    def _allocate_slots(self, size_bytes: int) -> None:
        bucket_count = max(1, size_bytes // (_WORD_BYTES * _BUCKET_WORDS))
        words = np.zeros((bucket_count + 1) * _BUCKET_WORDS, np.int64)
        aligned_start = -words.ctypes.data // _WORD_BYTES % _BUCKET_WORDS
        self._slots = words[aligned_start : aligned_start + bucket_count * _BUCKET_WORDS]
        self._buckets = self._slots.view(_EMPTY_BUCKET.dtype)
        self._reset_dirty_log()
        self.view.update(slots=self._slots, bucket_count=bucket_count)
        self._allocated_bytes, self._is_prefaulted = size_bytes, False
        self.is_split = False
