//! HINE: token sampling and the resampling of θ.
