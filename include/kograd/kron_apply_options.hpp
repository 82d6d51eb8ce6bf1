/// \file
/// The options of `kron_apply`, and the marks that one of its factors may carry.
#pragma once

namespace kograd {

struct KronApplyOptions {
  /// The axis of `x` and `out` along which a vector lies; the other one is the batch. With 0 the
  /// vectors are columns, and with 1 or -1 they are rows.
  int axis = 0;
  /// Transposes the whole product: every factor, on top of its own mark.
  bool transpose = false;
  /// Conjugates it likewise.
  bool conjugate = false;
};

/// A factor that stands for the transpose of `matrix`, its conjugate or both. Nothing is copied.
template <class Tensor>
struct KronFactor {
  Tensor matrix;
  bool transpose = false;
  bool conjugate = false;
};

template <class Tensor>
KronFactor<Tensor> transposed(const Tensor& matrix) {
  return {matrix, true, false};
}

template <class Tensor>
KronFactor<Tensor> transposed(const KronFactor<Tensor>& factor) {
  return {factor.matrix, !factor.transpose, factor.conjugate};
}

/// Changes nothing for real elements.
template <class Tensor>
KronFactor<Tensor> conjugated(const Tensor& matrix) {
  return {matrix, false, true};
}

template <class Tensor>
KronFactor<Tensor> conjugated(const KronFactor<Tensor>& factor) {
  return {factor.matrix, factor.transpose, !factor.conjugate};
}

}  // namespace kograd
