"""Model files: safetensors arrays, with a JSON description of how they fit together.

A file holds data and never code, so opening one cannot run anything.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._core import Csr, ThreadPool, crc32_each
from hine._utils import limits
from hine._utils.arrays import as_objects
from hine._utils.files import PathLike, read_bytes, write_whole
from hine.embedding import Embedding
from hine.errors import InputError, ModelFileError, TooLargeError
from hine.graph.fingerprint import Fingerprint
from hine.graph.nodes import Nodes

FORMAT_VERSION = 4
_DESCRIPTION = "description"
_PIECE = 2**24
_DTYPES = {"BOOL": "?", "F16": "<f2", "F32": "<f4", "F64": "<f8"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)
}


def write_model_file(path: PathLike, content: Mapping[str, Any]) -> None:
    """Write plain data, arrays, `Csr`, `Nodes` and `Embedding` objects, nested in any way."""
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    packer = _Packer()
    packer.arrays[_DESCRIPTION] = _to_bytes(packer.pack(content))
    header = {"format_version": FORMAT_VERSION, "checksum": _checksum(packer.arrays)}
    with write_whole(path) as draft:
        try:
            save_file(packer.arrays, draft, metadata={"hine": json.dumps(header)})
        except SafetensorError as error:
            raise OSError(str(error)) from error


def is_model_file(path: PathLike) -> bool:
    """Say whether a file is named, or begins, as a model file is."""
    if Path(path).suffix == ".hine" or not Path(path).is_file():
        return Path(path).suffix == ".hine"
    with read_bytes(path) as file:
        return b'{"__metadata__"' in file.read(32)


def read_model_file(path: PathLike, *, mapped: bool = False) -> dict[str, Any]:
    """Return what `write_model_file` was given, or raise `ModelFileError`.

    `mapped` arrays stay in the file, which must then not change while they are in use.
    """
    from safetensors import SafetensorError, safe_open

    if not Path(path).is_file():
        raise ModelFileError(f"{path}: there is no such file")
    limits.require_memory(Path(path).stat().st_size, f"opening {path}")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["hine"])
            if header["format_version"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} has format version {header['format_version']}, and this hine reads "
                    f"up to {FORMAT_VERSION}: it comes from a newer version, so upgrade hine"
                )
            arrays = _arrays_of(file, np.memmap(path, np.uint8, "c"))
        if not mapped:
            arrays = {name: array.copy() for name, array in arrays.items()}
        if _checksum(arrays) != header["checksum"]:
            raise ValueError("its checksum is wrong")
        content = dict(_Unpacker(arrays).unpack(json.loads(arrays[_DESCRIPTION].tobytes())))
        return _migrated(content, header["format_version"])
    except ModelFileError, TooLargeError:
        raise
    except OSError as error:
        raise ModelFileError(f"cannot read {path}: {error}") from error
    except (
        SafetensorError,
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelFileError(f"{path} is damaged or is not a hine model file ({error})") from error


def _arrays_of(file: Any, content: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
    """Return views of a file's arrays, which safetensors has checked to follow its header."""
    arrays, start = {}, 8 + int.from_bytes(content[:8], "little")
    for name in file.offset_keys():
        described = file.get_slice(name)
        dtype, shape = np.dtype(_DTYPES[described.get_dtype()]), described.get_shape()
        arrays[name] = np.require(np.ndarray(shape, dtype, content, start), requirements="A")
        start += arrays[name].nbytes
    return arrays


def _migrated(content: dict[str, Any], version: int) -> dict[str, Any]:
    """Bring the content of an earlier format up to date, so that the model answers as it did."""
    if version < 2 and content.get("method") == "PTransE":
        content["parameters"]["path_bonus"] = 0.0
        content["state"]["rules_"] = np.zeros((0, 3), np.int32)
        content["state"]["confidences_"] = np.zeros(0, np.float32)
    if version < 3 and content.get("method") == "HINE":
        labelling = content["state"].get("labelling_") or {"rows": np.zeros(0, np.uint32)}
        content["state"]["labelled_rows_"] = labelling["rows"]
    if version < 4 and content.get("method") == "HINE":
        content["parameters"]["balance"] = False
        content["state"]["damping_"] = 0.9, 0.05
        content["state"]["rankers_"], content["state"]["features_"] = [], {}
        content["state"]["name_types_"] = None
    return content


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> int:
    """Return a CRC-32 of the CRCs of the arrays' shapes and pieces, which threads share."""
    pieces = []
    for name, array in sorted(arrays.items()):
        data = array.reshape(-1).view(np.uint8)
        pieces.append(np.frombuffer(f"{name} {array.dtype.name} {array.shape}".encode(), np.uint8))
        pieces += [data[start : start + _PIECE] for start in range(0, len(data), _PIECE)]
    return zlib.crc32(_to_bytes(crc32_each(ThreadPool(), pieces)).data)


def _to_bytes(description: object) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(description, separators=(",", ":")).encode(), np.uint8)


class _Packer:
    """Turns values into JSON, in which ``{kind: parts}`` stands for whatever JSON lacks."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self.nodes: list[Nodes] = []

    def pack(self, value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | str() | int() | float():
                return value
            case list():
                return [self.pack(item) for item in value]
            case set():
                return self.pack(sorted(value, key=repr))
            case tuple():
                return {"tuple": self.pack(list(value))}
            case Mapping():
                return {"dict": self.pack([[key, item] for key, item in value.items()])}
            case np.ndarray() if value.dtype.kind in "OU":
                items = value.tolist()
                plain = set(map(type, items)) <= {str, int}
                return {"plain_objects": items} if plain else {"objects": self.pack(items)}
            case np.ndarray():
                name = str(len(self.arrays))
                self.arrays[name] = np.ascontiguousarray(value)
                return {"array": name}
            case Csr():
                return {"csr": self.pack(list(value.__getnewargs__()))}
            case Embedding():
                return {"embedding": self.pack([value.nodes, value.vectors, value.fitted_on])}
            case Nodes() if value in self.nodes:
                return {"same_nodes": self.nodes.index(value)}
            case Nodes():
                self.nodes.append(value)
                ids = None if value.ids is value.keys else value.ids
                parts = [value.keys, value.type_codes, value.given_names, value.type_names, ids]
                return {"nodes": self.pack([*parts, value.attributes])}
        raise InputError(
            f"a model file cannot hold {value!r}: use text, numbers or tuples of them as ids"
        )


class _Unpacker:
    """The inverse of `_Packer`."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = arrays
        self.nodes: list[Nodes] = []

    def unpack(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.unpack(item) for item in value]
        if not isinstance(value, dict):
            return value
        [(kind, parts)] = value.items()
        match kind:
            case "tuple":
                return tuple(self.unpack(parts))
            case "dict":
                return dict(self.unpack(parts))
            case "plain_objects":
                return np.fromiter(parts, object, len(parts))
            case "objects":
                return as_objects(self.unpack(parts))
            case "array":
                return self.arrays[parts]
            case "csr":
                return Csr(*self.unpack(parts))
            case "embedding":
                nodes, vectors, *fitted_on = self.unpack(parts)
                embedding = Embedding(nodes, vectors)
                embedding.fitted_on = Fingerprint(*fitted_on[0]) if any(fitted_on) else None
                return embedding
            case "same_nodes":
                return self.nodes[parts]
            case "nodes":
                keys, codes, names, type_names, ids, *attributes = self.unpack(parts)
                nodes = Nodes(keys, codes, names, type_names=type_names, distinct=True)
                if ids is not None:
                    nodes.ids = ids.reshape(len(nodes))
                nodes.attributes = dict(*attributes)
                self.nodes.append(nodes)
                return nodes
        raise ValueError(f"it holds an unknown kind of value, {kind!r}")
