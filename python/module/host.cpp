// Copies between tensors and the host, and the methods of `Tensor` that make them.
#include "host.h"

#include <wavekiln/ops/elementwise.h>

#include <cstring>

namespace wavekiln::python {
namespace {

using Self = const TensorObject&;

/// Of a contiguous array, and valid for as long as that is.
std::span<std::byte> bytes_in(nb::handle array) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
  const std::span bytes(static_cast<std::byte*>(view.buf), static_cast<std::size_t>(view.len));
  PyBuffer_Release(&view);
  return bytes;
}

HostArray packed(const nb::object& type_and_array) {
  const nb::object array = type_and_array[1];
  return {dtype_from(type_and_array[0]), integers_from(array.attr("shape")), bytes_in(array),
          array};
}

template <class From, class To>
void convert_each(std::span<const std::byte> from, std::span<std::byte> to) {
  if (from.size() / sizeof(From) != to.size() / sizeof(To)) refuse("the arrays differ in size");
  const Unlocked guard;
  for (std::size_t i = 0; i < from.size() / sizeof(From); ++i) {
    From value;
    std::memcpy(&value, &from[i * sizeof(From)], sizeof(From));
    const To result(value);
    std::memcpy(&to[i * sizeof(To)], &result, sizeof(To));
  }
}

/// Between float32 and a type that NumPy lacks.
template <bool Widen>
void convert_floats(nb::handle dtype, nb::handle from, nb::handle to) {
  const auto run = [&]<class T>(std::type_identity<T>) {
    convert_each<std::conditional_t<Widen, T, float>, std::conditional_t<Widen, float, T>>(
        bytes_in(from), bytes_in(to));
  };
  switch (dtype_from(dtype)) {
    case DType::bf16: return run(std::type_identity<BFloat16>{});
    case DType::f8e4m3: return run(std::type_identity<Float8E4M3>{});
    case DType::f8e5m2: return run(std::type_identity<Float8E5M2>{});
    default: refuse("NumPy converts this type by itself");
  }
}

nb::object item(Self tensor) {
  if (tensor->size() != 1) {
    refuse("item: the shape " + to_string(tensor->shape()) + " does not hold exactly one element");
  }
  return with_type(tensor->dtype(), [&]<class T>(std::type_identity<T>) {
    const T value = unlocked([&]() -> T { return tensor->download<T>()[0]; });
    return nb::cast(static_cast<std::conditional_t<std::integral<T>, T, double>>(value));
  });
}

nb::object numpy(Self tensor) { return HostArray::download(*tensor).to_numpy(); }

void copy_from(Self tensor, nb::handle source) {
  const Tensor& target = tensor.writable("copy_from");
  if (const TensorObject* const other = as_tensor(source))
    return unlocked([&] { target.copy_from(**other); });
  if (is_foreign(source) && !is_on_host(source)) {
    const TensorObject staged = copy_to(target.device(), source, target.dtype());
    return unlocked([&] { target.copy_from(*staged); });
  }
  const HostArray host = HostArray::from(source, target.dtype());
  const Unlocked guard;
  if (target.is_contiguous() && target.shape() == host.shape)
    return detail::Access::memory(target).write(host.bytes);
  target.copy_from(target.device().tensor(host.type, host.bytes, host.shape));
}

/// Takes a number, or anything that broadcasts to the part.
void set_item(nb::pointer_and_handle<TensorObject> self, nb::handle index, nb::handle value) {
  const nb::object part = self.h[index];
  const Tensor& target = as_tensor(part)->writable("assignment");
  if (const auto number = number_from(value, target.dtype()))
    return unlocked([&] { detail::fill_with(target, *number); });
  const auto assign = [&](const Tensor& source) {
    const Unlocked guard;
    // `t[i] += x` ends by assigning the part to itself.
    if (source.dtype() == target.dtype() && source.is_same_view(target)) return;
    cast(source.broadcast_to(target.shape()), target.dtype(), {target});
  };
  if (const TensorObject* const source = as_tensor(value)) return assign(**source);
  assign(*copy_to(target.device(), value, target.dtype()));
}

}  // namespace

HostArray HostArray::empty(DType type, const Shape& shape) {
  const nb::object array = call(find("wavekiln._host", "empty"), object_of(type), tuple_of(shape));
  return {type, shape, bytes_in(array), array};
}

HostArray HostArray::from(nb::handle data, std::optional<DType> wanted) {
  const auto fetch = [&](const Tensor& tensor) {
    return from_bits(download(tensor).array, tensor.dtype(), wanted);
  };
  if (const TensorObject* const tensor = as_tensor(data)) return fetch(**tensor);
  if (is_foreign(data))
    return is_on_host(data) ? read_foreign(data, wanted) : fetch(*share_foreign(data));
  return packed(
      call(find("wavekiln._host", "pack"), data, wanted ? object_of(*wanted) : nb::none()));
}

HostArray HostArray::from_bits(nb::handle bits, DType held, std::optional<DType> wanted) {
  return packed(call(find("wavekiln._host", "pack_bits"), bits, object_of(held),
                     object_of(wanted.value_or(held))));
}

HostArray HostArray::download(const Tensor& tensor) {
  HostArray host = empty(tensor.dtype(), tensor.shape());
  unlocked([&] { tensor.download_bytes(host.bytes); });
  return host;
}

TensorObject HostArray::upload(const Device& device) const {
  return unlocked([&] { return device.tensor(type, bytes, shape); });
}

nb::object HostArray::to_numpy() const {
  if (type != DType::bf16 && !is_float8(type)) return array;
  return from_bits(array, type, DType::f32).array;
}

TensorObject copy_to(const Device& device, nb::handle data, std::optional<DType> wanted) {
  if (is_foreign(data) && !is_on_host(data))
    return copy_to(device, nb::cast(share_foreign(data)), wanted);
  const TensorObject* const tensor = as_tensor(data);
  if (tensor == nullptr || (*tensor)->device() != device)
    return HostArray::from(data, wanted).upload(device);
  return unlocked([&] { return cast(**tensor, wanted.value_or((*tensor)->dtype())); });
}

void bind_host(nb::module_& module, nb::class_<TensorObject>& tensor) {
  module.def("_widen", convert_floats<true>);
  module.def("_narrow", convert_floats<false>);
  tensor
      .def("numpy", numpy,
           "Waits, and copies to a new array. bf16 and the 8-bit floats become float32.")
      .def("tolist", [](Self self) { return call(numpy(self).attr("tolist")); })
      .def("item", item, "Waits, and gives the only element as a Python number.")
      .def("copy_from", copy_from, "source"_a,
           "Queues a copy from a tensor of the same device, type and shape, or from any array of "
           "the same shape.")
      .def("__setitem__", set_item, nb::arg().none(), nb::arg())
      .def("__bool__", [](Self self) { return nb::bool_(item(self)); })
      .def("__int__", [](Self self) { return nb::int_(item(self)); })
      .def("__float__", [](Self self) { return nb::float_(item(self)); })
      .def("__format__",
           [](nb::handle self, const nb::str& spec) {
             return call(find("wavekiln._host", "formatted"), self, spec);
           })
      .def("__reduce__",
           [](nb::handle self) { return call(find("wavekiln._host", "reduce"), self); })
      .def(
          "__array__",
          [](nb::handle self, nb::handle dtype, std::optional<bool> copy) {
            return call(find("wavekiln._host", "as_array"), self, dtype, copy);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__repr__", [](nb::handle self) { return call(find("wavekiln._host", "show"), self); });
}

}  // namespace wavekiln::python
