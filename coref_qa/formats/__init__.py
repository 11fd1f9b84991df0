"""Reading and writing the field's file formats, one module a format."""

from coref_qa.formats.reading import READABLE, iter_documents, read
from coref_qa.formats.writing import WRITABLE, dump, write

__all__ = ["READABLE", "WRITABLE", "dump", "iter_documents", "read", "write"]
