"""Recognising a sample by its values, under whatever ID."""

from hashlib import blake2b

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .arrays import Ints, as_csr, row_blocks, row_range
from .order import _mix
from .table import Groups, Table

DROPPED_BITS = 28  # leaves seven digits; a factor of π keeps round numbers off the boundaries


def fingerprints(table: Table) -> Ints:
    """A hash of each sample's feature IDs and values. The order of the features, those that the
    sample lacks, and its unit do not count. Stored models hold these, so the hash must stay."""
    digests = (blake2b(str(name).encode(), digest_size=8).digest() for name in table.features)
    keys = np.frombuffer(b"".join(digests), "<u8")
    found = np.zeros(len(table.samples), np.uint64)
    for rows in row_blocks(len(found), 8 * table.x.size // max(1, len(found))):
        x = as_csr(table.x[rows])
        sizes, (low, high) = np.diff(x.indptr), row_range(x)
        relative = x.data * np.pi / np.maximum(high, -low).repeat(sizes)
        cells = _mix(keys[x.indices] + (relative.view(np.uint64) >> np.uint64(DROPPED_BITS)))
        found[rows][sizes > 0] = np.add.reduceat(cells, x.indptr[:-1][sizes > 0])
    return found.view(np.int64)


def copies(marks: Ints) -> Groups:
    """Samples with the same fingerprint. One whose fingerprint is 0 stands alone."""
    _, first, code = np.unique(marks, return_index=True, return_inverse=True)
    return Groups(np.where(marks == 0, np.arange(len(marks)), first[code])).rows(slice(None))


def joined(groups: Groups, links: Groups) -> Groups:
    """The groups, with those that any of the `links` connects made one, under the first name."""
    if len(np.unique(links.codes)) == len(links.codes):
        return groups.rows(slice(None))
    size, other = groups.codes.max() + 1, links.codes.max() + 1
    edges = np.ones(len(groups.codes), bool), (groups.codes, size + links.codes)
    part = connected_components(sparse.csr_matrix(edges, (size + other,) * 2), directed=False)[1]
    first = np.unique(part, return_index=True)[1]
    return Groups(first[part[groups.codes]], groups.names, groups.column).rows(slice(None))
