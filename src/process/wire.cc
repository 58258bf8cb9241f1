#include "process/wire.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "runtimes/rules.h"

namespace cpulens {
namespace {

// Both ends are the same binary, so values travel as they lie in memory. Each type lists its fields once, in
// `Fields`, for a Writer and a Reader alike.
template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <typename Io>
void Fields(Io& io, Problem& v) {
  io(v.reason, v.text);
}
template <typename Io>
void Fields(Io& io, Override& v) {
  io(v.cpus, v.setting, v.place);
}
template <typename Io>
void Fields(Io& io, Runtime& v) {
  io(v.name, v.version, v.version_source, v.library_version, v.override, v.overrides_unknown, v.traits, v.resources);
}
template <typename Io>
void Fields(Io& io, View& v) {
  io(v.access, v.visible_ancestors, v.outside_mount, v.bind_mounted, v.at_usual_path, v.has_optional_field,
     v.has_v1_siblings);
}
template <typename Io>
void Fields(Io& io, Sighting& v) {
  io(v.runtime, v.process.pid, v.process.start_ticks, v.process.program_inode, v.group, v.view, v.affinity_cpus,
     v.started_unix_ms, v.processes, v.workers, v.threads);
}
template <typename Io>
void Fields(Io& io, ProbeResult& v) {
  Probe& p = v.probe;
  io(v.key, v.took_ms, p.kind, p.maps_denied, p.environment_denied, p.first_start_ticks, p.container_name, p.sightings,
     p.problems);
}
template <typename Io>
void Fields(Io& io, ProbeRequest& v) {
  io(v.key, v.groups, v.wants_name, v.has_result);
}

class WireWriter {
 public:
  explicit WireWriter(std::string& out) : out_(out) {}
  template <typename... T>
  void operator()(T&... values) {
    (Put(values), ...);
  }

 private:
  template <Plain T>
  void Put(T value) {
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void Put(std::string& text) {
    Put(static_cast<uint32_t>(text.size()));
    out_ += text;
  }
  template <typename T>
  void Put(std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }
  template <typename T>
  void Put(std::vector<T>& values) {
    Put(static_cast<uint32_t>(values.size()));
    for (T& value : values) Put(value);
  }
  template <typename T>
  void Put(std::map<std::string, T>& values) {
    Put(static_cast<uint32_t>(values.size()));
    for (auto& [key, value] : values) {
      std::string name = key;
      (*this)(name, value);
    }
  }
  template <typename T>
  requires(!Plain<T>) void Put(T& value) { Fields(*this, value); }

  std::string& out_;
};

class WireReader {
 public:
  explicit WireReader(string_view in) : in_(in) {}
  template <typename... T>
  void operator()(T&... values) {
    (Get(values), ...);
  }
  bool ok() const { return ok_; }
  bool done() const { return in_.empty(); }

 private:
  string_view Take(size_t bytes) {
    ok_ = ok_ && bytes <= in_.size();
    const string_view taken = ok_ ? in_.substr(0, bytes) : string_view();
    in_.remove_prefix(taken.size());
    return taken;
  }
  uint32_t Size() {
    uint32_t size = 0;
    Get(size);
    return size;
  }
  template <Plain T>
  void Get(T& value) {
    const string_view bytes = Take(sizeof value);
    if (ok_) std::memcpy(&value, bytes.data(), sizeof value);
  }
  void Get(bool& value) { value = Take(1) == "\1"; }
  void Get(std::string& text) { text = Sanitize(Take(Size())); }
  template <typename T>
  void Get(std::optional<T>& value) {
    if (Take(1) == "\1") Get(value.emplace());
  }
  template <typename T>
  void Get(std::vector<T>& values) {
    for (uint32_t left = Size(); left > 0 && ok_; --left) Get(values.emplace_back());
  }
  template <typename T>
  void Get(std::map<std::string, T>& values) {
    for (uint32_t left = Size(); left > 0 && ok_; --left) {
      std::string key;
      Get(key);
      Get(values[key]);
    }
  }
  template <typename T>
  requires(!Plain<T>) void Get(T& value) { Fields(*this, value); }

  string_view in_;
  bool ok_ = true;
};

bool IsPlausible(const Sighting& sighting) {
  const auto small = [](int value) { return value >= -(1 << 20) && value <= 1 << 20; };
  const Runtime& runtime = sighting.runtime;
  return FindRule(runtime.name) != nullptr && sighting.group >= 0 && sighting.view.visible_ancestors >= 0 &&
         small(sighting.view.visible_ancestors) && sighting.affinity_cpus.value_or(1) > 0 &&
         (!runtime.override || small(runtime.override->cpus)) &&
         std::all_of(runtime.traits.begin(), runtime.traits.end(),
                     [&](const auto& trait) { return small(trait.second); });
}

}  // namespace

void AppendRequest(const ProbeRequest& request, std::string& message) {
  ProbeRequest copy = request;
  WireWriter writer(message);
  writer(copy);
}

std::vector<ProbeRequest> DecodeRequests(string_view body) {
  std::vector<ProbeRequest> requests;
  for (WireReader reader(body); reader.ok() && !reader.done();) reader(requests.emplace_back());
  return requests;
}

std::string EncodeResult(const ProbeResult& result) {
  ProbeResult copy = result;
  std::string message(1, static_cast<char>(Message::kResult));
  WireWriter writer(message);
  writer(copy);
  return message;
}

absl::StatusOr<ProbeResult> DecodeResult(string_view body) {
  ProbeResult result;
  WireReader reader(body);
  reader(result);
  const Probe& probe = result.probe;
  const auto known_reason = [](const Problem& problem) {
    return std::find(kProblemReasons.begin(), kProblemReasons.end(), problem.reason) != kProblemReasons.end();
  };
  if (!reader.ok() || !reader.done() || probe.sightings.size() > kMostRuntimes ||
      !std::all_of(probe.sightings.begin(), probe.sightings.end(), IsPlausible) ||
      !std::all_of(probe.problems.begin(), probe.problems.end(), known_reason)) {
    return absl::DataLossError("a reader sent a malformed result");
  }
  return result;
}

}  // namespace cpulens
