#pragma once

#include <toolhost/fields.hpp>

namespace toolhost {

/// The fields of a struct that adds `own` to those of its base.
template <class Base, std::derived_from<Base> Derived>
Fields<Derived> extend(Fields<Derived> own) {
  for (Field& field : Base::fields().list) {
    field.read = [read = field.read](Json value, void* owner) {
      read(value, static_cast<Base*>(static_cast<Derived*>(owner)));
    };
    field.write = [write = field.write](const void* owner) {
      return write(static_cast<const Base*>(static_cast<const Derived*>(owner)));
    };
    own.list.push_back(std::move(field));
  }
  return own;
}

}  // namespace toolhost
