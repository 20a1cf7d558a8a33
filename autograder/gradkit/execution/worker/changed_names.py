"""What only some versions of Python and NumPy have.

tests/engine/library_names.py wrote this, from:
3.11 with 1.26.4; 3.11 with 2.4.6; 3.12 with 2.5.4; 3.13 with 2.5.4; 3.14 with 2.5.5.
"""

CHANGED = """
Fraction from_number is_integer
Path copy copy_into from_uri full_match info is_junction link_to move move_into parser walk
Path with_segments
builtins PythonFinalizationError
collections.abc Buffer
copy replace
csv QUOTE_NOTNULL QUOTE_STRINGS
decimal IEEEContext IEEE_CONTEXT_MAX_BITS
float from_number
functools Placeholder
generic device itemset newbyteorder ptp to_device tostring
glob translate
heapq heapify_max heappop_max heappush_max heappushpop_max heapreplace_max
int is_integer
itertools batched
keyword argsort:descending argsort:stable array2string:style as_strided:check_bounds cholesky:upper
keyword clip:max clip:min corrcoef:bias corrcoef:ddof correlation:method
keyword dataclass_transform:frozen_default eye:device fft2:out fft:out fftfreq:device fftn:out
keyword field:doc full:device full_like:device get_type_hints:format hfft:out ifft2:out ifft:out
keyword ifftn:out ihfft:out irfft2:out irfft:out irfftn:out linspace:device make_dataclass:decorator
keyword make_dataclass:module map:strict matrix_rank:rtol nanpercentile:interpolation
keyword nanpercentile:weights nanquantile:interpolation nanquantile:weights nanstd:correction
keyword nanstd:mean nanvar:correction nanvar:mean nextafter:steps ones:device ones_like:device ord:c
keyword ord:character percentile:interpolation percentile:weights pinv:rtol quantile:interpolation
keyword quantile:weights reshape:copy reshape:newshape reshape:shape rfft2:out rfft:out
keyword rfftfreq:device rfftn:out save:fix_imports savez:allow_pickle savez_compressed:allow_pickle
keyword set_printoptions:override_repr sort:descending sort:stable std:correction std:mean
keyword trim_zeros:axis unique:sorted var:correction var:mean warn:skip_file_prefixes
keyword zeros_like:device
logging getHandlerByName getHandlerNames
math fma sumprod
ndarray device itemset mT newbyteorder ptp to_device tostring
numpy ALLOW_THREADS BUFSIZE CLIP DataSource ERR_CALL ERR_DEFAULT ERR_IGNORE ERR_LOG ERR_PRINT
numpy ERR_RAISE ERR_WARN FLOATING_POINT_SUPPORT FPE_DIVIDEBYZERO FPE_INVALID FPE_OVERFLOW
numpy FPE_UNDERFLOW Inf Infinity MAXDIMS MAY_SHARE_BOUNDS MAY_SHARE_EXACT NAN NINF NZERO NaN PINF
numpy PZERO RAISE RankWarning SHIFT_DIVIDEBYZERO SHIFT_INVALID SHIFT_OVERFLOW SHIFT_UNDERFLOW
numpy UFUNC_BUFSIZE_DEFAULT UFUNC_PYVALS_NAME WRAP acos acosh add_docstring add_newdoc
numpy add_newdoc_ufunc alltrue asfarray asin asinh astype atan atan2 atanh bitwise_count
numpy bitwise_invert bitwise_left_shift bitwise_right_shift bool bool8 byte_bounds bytes0 cast
numpy cfloat chararray clongfloat compare_chararrays compat complex_ concat core cumproduct
numpy cumulative_prod cumulative_sum deprecate deprecate_with_doc disp f2py fastCopyAndTranspose
numpy find_common_type float_ format_parser get_array_wrap geterrobj in1d infty int0 isdtype
numpy issctype issubclass_ issubsctype kernel_version long longcomplex longfloat lookfor mat math
numpy matrix_transpose matvec maximum_sctype msort nbytes numarray obj2sctype object0 oldnumeric
numpy permute_dims pow product recfromcsv recfromtxt round_ row_stack safe_eval sctype2char sctypes
numpy set_numeric_ops set_string_function seterrobj singlecomplex sometrue source str0 string_
numpy strings tracemalloc_domain trapezoid trapz typing uint0 ulong unicode_ unique_all
numpy unique_counts unique_inverse unique_values unstack vecdot vecmat version void0 who
numpy.fft helper
numpy.lib DataSource RankWarning add_newdoc_ufunc angle append apply_along_axis apply_over_axes
numpy.lib array_split array_utils arraypad arraysetops arrayterator asarray_chkfinite asfarray
numpy.lib average bartlett bincount blackman broadcast_arrays broadcast_shapes broadcast_to
numpy.lib byte_bounds c_ column_stack common_type copy corrcoef cov delete deprecate
numpy.lib deprecate_with_doc diag diag_indices diag_indices_from diagflat diff digitize disp dsplit
numpy.lib dstack ediff1d emath expand_dims extract eye fill_diagonal fix flip fliplr flipud
numpy.lib fromregex function_base genfromtxt get_array_wrap get_include gradient hamming hanning
numpy.lib histogram histogram2d histogram_bin_edges histogramdd histograms hsplit i0 imag in1d
numpy.lib index_exp index_tricks info insert interp intersect1d introspect iscomplex iscomplexobj
numpy.lib isin isneginf isposinf isreal isrealobj issubclass_ issubdtype issubsctype iterable ix_
numpy.lib kaiser kron load loadtxt lookfor mask_indices median meshgrid mgrid mintypecode msort
numpy.lib nan_to_num nanargmax nanargmin nancumprod nancumsum nanfunctions nanmax nanmean nanmedian
numpy.lib nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar ndenumerate ndindex ogrid
numpy.lib packbits pad percentile piecewise place poly poly1d polyadd polyder polydiv polyfit
numpy.lib polyint polymul polynomial polysub polyval put_along_axis quantile r_ ravel_multi_index
numpy.lib real real_if_close recfromcsv recfromtxt roots rot90 row_stack s_ safe_eval save savetxt
numpy.lib savez savez_compressed select setdiff1d setxor1d shape_base show_runtime sinc sort_complex
numpy.lib source split take_along_axis tile trapz tri tril tril_indices tril_indices_from trim_zeros
numpy.lib triu triu_indices triu_indices_from twodim_base type_check typename ufunclike union1d
numpy.lib unique unpackbits unravel_index unwrap utils vander vectorize vsplit who
numpy.lib.stride_tricks DummyArray array_function_dispatch broadcast_arrays broadcast_shapes
numpy.lib.stride_tricks broadcast_to normalize_axis_tuple np set_module
numpy.linalg cross diagonal linalg matmul matrix_norm matrix_transpose outer svdvals tensordot trace
numpy.linalg vecdot vector_norm
numpy.typing test
operator is_none is_not_none
pathlib UnsupportedOperation
random binomialvariate
re PatternError template
statistics kde kde_random
sys activate_stack_trampoline deactivate_stack_trampoline getunicodeinternedsize
sys is_remote_debug_enabled is_stack_trampoline_active monitoring remote_exec
types CapsuleType get_original_bases
typing NoDefault ReadOnly TypeAliasType TypeIs evaluate_forward_ref get_protocol_members is_protocol
typing override
warnings deprecated
"""
