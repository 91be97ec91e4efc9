//! Translation models of knowledge graphs.
