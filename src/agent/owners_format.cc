#include "agent/stored.h"
#include "model/facts_fields.h"

namespace cpulens {
namespace {

constexpr int kOwnersFormat = 1;

}  // namespace

CPULENS_FIELDS(ObjectName, kind, name, uid, built_in)
CPULENS_FIELDS(Adjustment, written, admitted)
CPULENS_FIELDS(PodTemplate::Container, name, kind, cpu, declared)
CPULENS_FIELDS(PodTemplate, containers, ray_cpus, ray_count_place, written)
CPULENS_FIELDS(Owner, self, owner, templates, revision, version, adjusted, deployer, revision_lags, nodes, older_pods,
               read_by)

std::string EncodeOwners(const Owners& owners) {
  return WriteJson([&](JsonOut out) {
    Encode(kOwnersFormat, out.Member("format"));
    Encode(owners, out.Member("owners"));
  });
}

Owners DecodeOwners(string_view text) {
  Owners owners;
  try {
    JsonParser().Parse(text, {.cleans_text = true, .max_list_size = SIZE_MAX}, [&](const JsonIn& document) {
      int format = 0;
      DecodeMember(document, "format", format);
      if (format == kOwnersFormat) DecodeMember(document, "owners", owners);
    });
  } catch (const DecodeError&) {
    owners.clear();
  }
  return owners;
}

}  // namespace cpulens
