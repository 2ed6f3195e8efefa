"""A patient's DICOM files as a scan. No MRML, so a worker can do it. pydicom places the slices; SimpleITK decodes."""

from .choice import OpenChoiceError
from .reading import Reading, read_series, read_study

__all__ = ["OpenChoiceError", "Reading", "read_series", "read_study"]
