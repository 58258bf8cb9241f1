#include "agent/stored.h"

#include "agent/journal.h"
#include "runtimes/kinds.h"

namespace cpulens {

CPULENS_FIELDS(JournalHeader, format, boot_id, booted)

void EncodeHeader(const JournalHeader& header, JsonOut out) { Encode(header, out); }

absl::Status CheckFormat(int found, int known) {
  if (found > known)
    return absl::UnimplementedError(absl::StrCat("has format ", found, ", which is newer than this release's ", known));
  return found == known ? absl::OkStatus() : absl::DataLossError("is corrupt");
}

absl::StatusOr<size_t> DecodeJournal(string_view bytes, int format, LineTaker take) {
  JsonParser parser;
  std::optional<JournalHeader> header;
  size_t damaged = 0;
  const bool whole = ForEachLine(bytes, [&](string_view text) {
    if (header && header->format != format) return;
    const bool is_first = !header;
    JournalHeader& known = is_first ? header.emplace() : *header;
    try {
      parser.Parse(text, {DecodeDetails, true},
                   [&](const JsonIn& line) { is_first ? Decode(line, known) : take(known, line, text); });
    } catch (const DecodeError&) {
      ++damaged;
    }
  });
  if (absl::Status status = CheckFormat(header ? header->format : 0, format); !status.ok()) return status;
  return damaged + (whole ? 0 : 1);
}

int DecodeStoredDocument(string_view text, const std::string& boot_id, absl::FunctionRef<void(const JsonIn&)> take) {
  int format = 0;
  JsonParser().Parse(text, {.cleans_text = true, .max_list_size = SIZE_MAX}, [&](const JsonIn& document) {
    DecodeMember(document, "format", format);
    if (format != 1) return;
    std::string its_boot_id;
    DecodeMember(document, "boot_id", its_boot_id);
    if (its_boot_id != boot_id) return;
    document.RequireMember("containers", [&](const JsonIn& in) { in.ForEachElement(take); });
  });
  return format;
}

}  // namespace cpulens
