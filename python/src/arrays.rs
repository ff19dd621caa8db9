//! NumPy's arrays, by way of bytes. That needs neither NumPy's C interface nor `unsafe`.

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes};

use crate::errors::refusal;

/// Filling fewer bytes than this is quicker than letting other threads in.
const WORTH_DETACHING: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(crate) enum Element {
    Bool,
    Byte,
    Float,
    Integer,
}

impl Element {
    fn name(self) -> &'static str {
        match self {
            Element::Bool => "bool",
            Element::Byte => "uint8",
            Element::Float => "float32",
            Element::Integer => "int64",
        }
    }

    fn size(self) -> usize {
        match self {
            Element::Bool | Element::Byte => 1,
            Element::Float => size_of::<f32>(),
            Element::Integer => size_of::<i64>(),
        }
    }
}

/// A new array. `fill` gets its bytes, which are all zero.
pub(crate) fn array<'py>(
    py: Python<'py>,
    element: Element,
    shape: &[usize],
    fill: impl FnOnce(&mut [u8]) + Send,
) -> PyResult<Bound<'py, PyAny>> {
    static NDARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let len = shape.iter().product::<usize>() * element.size();
    let buffer = PyByteArray::new_with(py, len, |bytes| {
        if len < WORTH_DETACHING {
            fill(bytes)
        } else {
            py.detach(|| fill(bytes))
        }
        Ok(())
    })?;
    NDARRAY.import(py, "numpy", "ndarray")?.call1((shape, element.name(), buffer))
}

/// One of `N` bytes for each of the `items`.
pub(crate) fn column<'py, const N: usize>(
    py: Python<'py>,
    element: Element,
    items: impl ExactSizeIterator<Item = [u8; N]> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    debug_assert_eq!(N, element.size());
    array(py, element, &[items.len()], |bytes| {
        bytes.as_chunks_mut().0.iter_mut().zip(items).for_each(|(place, item)| *place = item);
    })
}

/// So many whole numbers, from whatever NumPy can make an array of.
pub(crate) fn integers(name: &str, given: &Bound<'_, PyAny>, len: usize) -> PyResult<Vec<i64>> {
    static ASARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = given.py();
    let given = ASARRAY.import(py, "numpy", "asarray")?.call1((given,))?;
    let shape = given.getattr(intern!(py, "shape"))?;
    if shape.extract::<Vec<usize>>()? != [len] {
        return Err(refusal(format!("{name} must have the shape ({len},), not {shape}")));
    }
    let dtype = given.getattr(intern!(py, "dtype"))?;
    if !matches!(dtype.getattr(intern!(py, "kind"))?.extract()?, 'i' | 'u') {
        return Err(PyTypeError::new_err(format!("{name} must be whole numbers, not {dtype}")));
    }
    let wide = given.call_method1(intern!(py, "astype"), (Element::Integer.name(),))?;
    let bytes = wide.call_method0(intern!(py, "tobytes"))?.cast_into::<PyBytes>()?;
    Ok(bytes.as_bytes().as_chunks().0.iter().map(|&bytes| i64::from_ne_bytes(bytes)).collect())
}
