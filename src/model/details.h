#pragma once

#include <memory>
#include <utility>

#include "model/json_io.h"

namespace cpulens {

// An immutable struct whose type only one runtime's own files know: its options, and the markers in its binaries.
// Everything else can copy, compare and encode it. The struct needs operator== and CPULENS_FIELDS of model/fields.h.
class Details {
 public:
  template <typename Fields>
  static Details Of(Fields fields) {
    Details details;
    details.held_ = std::make_shared<const Holder<Fields>>(std::move(fields));
    return details;
  }

  // The struct's defaults if nothing is held. REQUIRES: what is held has that type.
  template <typename Fields>
  const Fields& As() const {
    static const Fields kDefaults{};
    return held_ ? dynamic_cast<const Holder<Fields>&>(*held_).fields : kDefaults;
  }

  // Leaves `out` as it is if nothing is held.
  void EncodeTo(JsonOut out) const {
    if (held_) held_->EncodeTo(out);
  }

  // How many of its fields, at any depth, are set or true.
  size_t CountKnown() const;

  bool operator==(const Details& other) const {
    return held_ == other.held_ || (held_ && other.held_ && held_->Equals(*other.held_));
  }

 private:
  struct Held {
    virtual ~Held() = default;
    virtual bool Equals(const Held& other) const = 0;
    virtual void EncodeTo(JsonOut out) const = 0;
  };

  template <typename Fields>
  struct Holder : Held {
    explicit Holder(Fields value) : fields(std::move(value)) {}
    bool Equals(const Held& other) const override {
      const auto* like = dynamic_cast<const Holder*>(&other);
      return like != nullptr && like->fields == fields;
    }
    void EncodeTo(JsonOut out) const override { Encode(fields, out); }
    Fields fields;
  };

  std::shared_ptr<const Held> held_;
};

}  // namespace cpulens
